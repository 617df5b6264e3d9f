"""Runs jobs as durable tasks, and holds the domain logic."""
