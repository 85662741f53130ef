const docs = document.getElementById("docs");
SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  // Left on, it would send the schema's address to a service on the internet.
  validatorUrl: null,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = docs.dataset.csrf;
    return request;
  },
});
