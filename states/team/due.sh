#!/usr/bin/env bash
# Succeeds once this worker has a ready task or a request. What it prints is the turn's briefing.
exec "$RUNNER_BIN" team tool due
