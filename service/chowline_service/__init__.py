"""HTTP routes, the console, the command line and the embedded start-up."""
