"""What all routes share: access, limits, errors, logs and the handling of bodies. The middleware is plain ASGI."""
