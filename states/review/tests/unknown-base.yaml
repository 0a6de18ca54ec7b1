input: --output=</result>
changes:
  new.txt: "Hello.\n"
expect:
  result: { has: give a branch or commit }
  exit: 1
