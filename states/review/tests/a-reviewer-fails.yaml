changes:
  new.txt: "Hello.\n"
states:
  2_REVIEW@focus=safety: { fail: The model is gone. }
  2_REVIEW: <result>No findings.</result>
  3_MERGE:
    sees: ['"ok":false', The model is gone.]
    say: The safety review did not happen.
  4_DECIDE: { human: finish }
expect:
  result: DONE
