"""The benchmark: `harness` serves the cases, which have a module per topic; `main` lists them."""
