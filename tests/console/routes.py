"""Every page and API route, and who may use it. A route that has no row fails the tests."""

from typing import NamedTuple

# Least role, methods, and an address with the names of `world`'s objects for ids. Apart from the
# roles: `anyone` needs no login, `user` needs no workspace, and `self` is the owner's own.
TABLE = """
anyone     GET               /
anyone     GET POST          /console/login
anyone     POST              /console/logout
anyone     GET POST          /console/join/{link}
anyone     GET               /api/schema
anyone     GET               /api/docs

user       GET POST          /console/account
self       POST              /console/account/tokens/{access_token}/revoke
user       POST              /api/account/password
user       GET POST          /api/account/access-token
self       DELETE            /api/account/access-token/{access_token}
user       POST              /api/invitation/accept
user       GET               /api/workspace
superuser  POST              /api/workspace
superuser  GET POST          /console/new-workspace
viewer     POST              /console/switch
admin      GET POST          /console/workspace
viewer     GET               /api/workspace/current
admin      PATCH             /api/workspace/current
owner      POST              /api/workspace/current/delete

viewer     GET               /console/members
admin      POST              /console/members
admin      POST              /console/members/{member}/role
admin      POST              /console/members/{member}/remove
admin      POST              /console/invitations/{invitation}/revoke
viewer     GET               /api/member
admin      PATCH DELETE      /api/member/{member}
admin      GET POST          /api/invitation
admin      DELETE            /api/invitation/{invitation}

viewer     GET               /console/guardrails
developer  POST              /console/guardrails/start
viewer     GET               /console/guardrails/presets
viewer     GET               /console/guardrails/new
developer  POST              /console/guardrails/import
viewer     GET               /console/guardrails/{guardrail}
viewer     GET               /console/guardrails/{guardrail}/export
viewer     GET               /console/guardrails/{guardrail}/history
viewer     GET               /console/guardrails/{guardrail}/diff?from=1&to=2
viewer     GET               /api/guardrail
developer  POST              /api/guardrail
viewer     GET               /api/guardrail/meta
viewer     GET               /api/guardrail/my-permissions
developer  POST              /api/guardrail/import
developer  POST              /api/guardrail/test
developer  POST              /api/guardrail/preview
viewer     GET               /api/guardrail/{guardrail}
developer  PUT PATCH DELETE  /api/guardrail/{guardrail}
viewer     GET               /api/guardrail/{guardrail}/tokens
viewer     GET               /api/guardrail/{guardrail}/export
viewer     GET               /api/guardrail/{guardrail}/history
viewer     GET               /api/guardrail/{guardrail}/history/1
viewer     GET               /api/guardrail/{guardrail}/history/diff?from=1&to=2
developer  POST              /api/guardrail/{guardrail}/revert

viewer     GET               /console/guardrails/{guardrail}/eval
viewer     POST              /console/guardrails/{guardrail}/eval/plan
viewer     POST              /console/guardrails/{guardrail}/eval/start
developer  POST              /console/guardrails/{guardrail}/eval/corpora/preview
developer  POST              /console/guardrails/{guardrail}/eval/corpora
developer  POST              /console/guardrails/{guardrail}/eval/corpora/{corpus}/delete
viewer     GET               /console/eval/runs/{run}
developer  GET               /console/eval/runs/{run}/samples
developer  GET               /console/eval/runs/{run}/export.csv
viewer     POST              /console/eval/runs/{queued_run}/cancel
viewer     GET               /api/guardrail/eval/corpora
developer  POST              /api/guardrail/eval/corpora
viewer     GET               /api/guardrail/eval/corpora/{corpus}
developer  DELETE            /api/guardrail/eval/corpora/{corpus}
developer  GET               /api/guardrail/eval/samples/{corpus}-1
viewer     POST              /api/guardrail/{guardrail}/eval
viewer     GET               /api/guardrail/{guardrail}/eval/runs
viewer     GET               /api/guardrail/eval/runs/{run}
viewer     GET               /api/guardrail/eval/runs/{run}/compare/{run}
developer  GET               /api/guardrail/eval/runs/{run}/samples
developer  GET               /api/guardrail/eval/runs/{run}/export.csv
viewer     POST              /api/guardrail/eval/runs/{queued_run}/cancel

viewer     GET               /console/matches
viewer     GET               /console/matches/export
viewer     GET               /console/matches/{match}
admin      POST              /console/matches/{match}/mark
admin      POST              /console/matches/purge
viewer     GET               /api/guardrail/match
viewer     GET               /api/guardrail/match/grouped
viewer     GET               /api/guardrail/match/stats
viewer     GET               /api/guardrail/match/export
viewer     GET               /api/guardrail/match/{match}
admin      POST DELETE       /api/guardrail/match/{match}/mark-fp
admin      POST              /api/guardrail/match/purge

viewer     GET               /console/token
developer  GET POST          /console/token/new
viewer     GET               /console/token/{key}
developer  POST              /console/token/{key}
developer  POST              /console/token/{key}/delete
viewer     GET               /api/token
developer  POST              /api/token
viewer     GET               /api/token/{key}
developer  PUT PATCH DELETE  /api/token/{key}

viewer     GET               /console/scripts
developer  GET POST          /console/scripts/new
developer  POST              /console/scripts/preview
viewer     GET               /console/scripts/{script}
developer  POST              /console/scripts/{script}
developer  POST              /console/scripts/{script}/delete
viewer     GET               /api/script
developer  POST              /api/script
developer  POST              /api/script/preview
viewer     GET               /api/script/{script}
developer  PUT PATCH DELETE  /api/script/{script}

admin      GET               /console/providers
admin      GET POST          /console/providers/new
admin      GET POST          /console/providers/{provider}
admin      POST              /console/providers/{provider}/test
admin      POST              /console/providers/{provider}/delete
admin      GET POST          /api/provider
admin      GET PUT PATCH DELETE  /api/provider/{provider}
admin      POST              /api/provider/{provider}/test

admin      GET               /console/connections
admin      GET POST          /console/connections/new
admin      GET POST          /console/connections/{connection}
admin      POST              /console/connections/{connection}/delete
admin      GET POST          /api/connection
admin      GET PUT PATCH DELETE  /api/connection/{connection}

admin      GET               /console/audit
admin      GET               /console/usage
admin      GET               /api/audit
admin      GET               /api/usage
"""


class Route(NamedTuple):
    least: str
    method: str
    address: str

    @property
    def is_api(self):
        return self.address.startswith("/api/")


ROUTES = [
    Route(least, method, address)
    for least, *methods, address in map(str.split, filter(None, TABLE.splitlines()))
    for method in methods
]
