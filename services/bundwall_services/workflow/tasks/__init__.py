"""Durable tasks: what a job is, how its steps are run and stored, and the RPCs common to all jobs."""
