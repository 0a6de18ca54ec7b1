# The analysis mentions /build, which opens nothing; the line that the author adds does.
input: idea.md
files:
  idea.md: Add a dark mode.
states:
  1_START: It asks for a dark mode.
  2_ANALYZE:
    write: { "{{gate_file}}": "Complete. A line `/build` has it built." }
    say: Nothing is left.
  3_PROMPT:
    add: |
      Make it navy.
      /build
  6_BUILD:
    sees: +Make it navy.
    write: { dark.css: navy, "{{gate_file}}": Built. }
    say: It is built.
  7_REVIEW:
    - sees: Built.
      reply: Blue after all.
    - sees: Changed.
      human: finish
  8_REVISE:
    sees: Blue after all.
    write: { dark.css: blue, "{{gate_file}}": Changed. }
    say: It is blue.
expect:
  path: [1_START, 2_ANALYZE, 3_PROMPT, 6_BUILD, 7_REVIEW, 8_REVISE, 7_REVIEW, 5_CLEANUP]
  result: DONE
  files:
    HUMAN_PROMPT.md: null
