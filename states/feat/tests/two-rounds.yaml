# A correction, then an approval, then an empty file.
input: idea.md
files:
  idea.md: Add a dark mode.
states:
  1_START:
    sees: The feature document is `idea.md`
    say: It asks for a dark mode.
  2_ANALYZE:
    - write: { "{{gate_file}}": "Assumption: the theme is black." }
      say: One point.
    - write: { "{{gate_file}}": "Assumption: it follows the system." }
      say: One more point.
    - write: { "{{gate_file}}": The document is complete. }
      say: Nothing is left.
  3_PROMPT:
    - replace: { black: navy }
    - sees: it follows the system
      human: approve
    - human: finish
  4_RESPONSE:
    - sees: "+Assumption: the theme is navy."
      write: { idea.md: Add a navy dark mode. }
      say: Applied.
    - sees: "<edits>\n\n</edits>"
      write: { idea.md: Add a navy dark mode that follows the system. }
      say: Applied.
expect:
  path: [1_START, 2_ANALYZE, 3_PROMPT, 4_RESPONSE, 2_ANALYZE, 3_PROMPT, 4_RESPONSE, 2_ANALYZE, 3_PROMPT, 5_CLEANUP]
  result: DONE
  files:
    HUMAN_PROMPT.md: null
