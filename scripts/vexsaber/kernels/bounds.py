"""Hold a kernel's proven bound against its contract, so that a wrong one stops the build."""


def require_within(bound: int, promised: int) -> None:
    if bound > promised:
        raise OverflowError(f"a result may reach {bound}, and the contract promises {promised}")
