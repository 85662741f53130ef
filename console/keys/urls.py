from console.keys.resource import KEYS
from console.resources.api import api_routes
from console.resources.pages import page_routes

urlpatterns = [*page_routes(KEYS), *api_routes(KEYS)]
