#!/usr/bin/env bash
echo "<result>stopped</result>"
