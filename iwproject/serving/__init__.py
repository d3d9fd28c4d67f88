"""Running the site: the web server, its child processes, its addresses and its logs."""
