"""The REST routes. They translate HTTP and delegate."""
