expect:
  path: []
  result: Input unspecified
  exit: 1
