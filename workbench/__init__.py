"""What joins the apps: the home page, the REST API, design files, the demo, and the commands that run the site."""
