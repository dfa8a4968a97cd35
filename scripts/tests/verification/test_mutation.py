"""The mutation run's own tools. `make mutate` is the run itself."""

import pytest

from vexsaber.verification import equivalence, mutants

COUNTER = """module Counter (
  input clk, enable, input [1:0] step, output [1:0] shown
);
  reg [1:0] count;
  wire [1:0] opposite;
  assign opposite = (count + 2'b10);
  assign shown = (opposite ^ step);
  always @(posedge clk) begin
    count <= (count + step);
  end
endmodule
"""


def test_each_statement_gets_one_edit():
    edited = {mutant.target: mutants.apply(COUNTER, mutant) for mutant in mutants.choose(COUNTER, 10, 0)}
    assert edited == {
        "opposite": COUNTER.replace("count + 2", "count - 2"),
        "shown": COUNTER.replace("^", "|"),
        "count": COUNTER.replace("count + step", "count - step"),
    }


def test_faults_can_be_kept_to_the_statements_with_a_word():
    assert {mutant.target for mutant in mutants.choose(COUNTER, 10, 0, "Opposite")} == {"opposite", "shown"}


@pytest.mark.parametrize(
    ("old", "new", "same"), [("count + 2", "count - 2", True), ("^", "|", False), ("+ step", "- step", False)]
)
def test_only_an_edit_that_changes_no_output_and_no_state_is_proved_equivalent(old, new, same):
    assert equivalence.is_same_circuit("Counter", COUNTER, COUNTER.replace(old, new)) == same
