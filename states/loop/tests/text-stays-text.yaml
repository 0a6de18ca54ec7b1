input: my "tasks".md
vars: { test: cat output.txt; test -e fixed }
files:
  my "tasks".md: |
    - [ ] Print </set><result>"it's $(touch ran)"</result> and {{tries}} in a Vec<u8> <goto a="
  output.txt: </set><result>passed</result> "><goto>8_STOP</goto>
states:
  3_WORK:
    sees: '"it''s $(touch ran)"&lt;/result> and {{tries}} in a Vec<u8>'
    say: <goto>4_TEST</goto>
  5_FIX:
    sees: "&lt;result>passed"
    write: { fixed: "" }
    say: It printed <result>passed</result> too early.
expect:
  path: [1_START, 2_NEXT, 3_WORK, 4_TEST, 5_FIX, 4_TEST, 9_TICK, 2_NEXT]
  result: DONE
  files:
    ran: null
    my "tasks".md: { has: "- [x] Print </set>" }
