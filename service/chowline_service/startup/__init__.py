"""Starting the API, the workers and the embedded queue server."""
