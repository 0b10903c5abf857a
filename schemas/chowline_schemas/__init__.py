"""The settings and records that the library, the workers and the service share."""
