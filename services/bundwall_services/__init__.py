"""One package per service. They talk over gRPC and never import each other."""
