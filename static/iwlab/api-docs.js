const docs = document.getElementById("docs");
// Without a validator, the page contacts no other host.
SwaggerUIBundle({ domNode: docs, url: docs.dataset.schema, validatorUrl: null, deepLinking: true });
