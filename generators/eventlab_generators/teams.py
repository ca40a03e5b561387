"""The team-assembly model."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from eventlab import Group, Parameter, generator

_CHANCE: dict[str, Any] = {"at_least": 0, "at_most": 1, "search": (0, 1)}
#: Random numbers are drawn this many at a time.
_BLOCK = 4096


@generator
def teams(
    rng: Any,
    *,
    m: Annotated[
        float, Parameter("The mean size of a team.", at_least=2, at_most=1000, search=(2, 10))
    ] = 4.0,
    p: Annotated[float, Parameter("The chance that a member is an incumbent.", **_CHANCE)] = 0.5,
    q: Annotated[
        float,
        Parameter(
            "The chance that a further incumbent has worked with one in the team.", **_CHANCE
        ),
    ] = 0.5,
    tau: Annotated[
        int,
        Parameter(
            "Somebody who is in none of this many teams in a row retires.",
            at_least=1,
            search=(10, 10_000),
            log_scale=True,
        ),
    ] = 1000,
    sizes: Annotated[
        Literal["fixed", "poisson"],
        Parameter("Teams have m members, or 2 and a Poisson number more.", search=True),
    ] = "fixed",
) -> Iterator[Group]:
    """Teams of newcomers and incumbents (Guimerà, Uzzi, Spiro and Amaral 2005)."""
    field, step = _Field(_uniforms(rng)), 0
    while True:
        # A fixed size that is not whole is met on average, by the two nearest.
        drawn = 2 + rng.poisson(m - 2, _BLOCK) if sizes == "poisson" else m + rng.random(_BLOCK)
        for size in drawn.astype(int).tolist():
            step += 1
            team = field.assemble(size, p, q)
            field.record(team, step, tau)
            yield Group(team, time=step)


def _uniforms(rng: Any) -> Iterator[float]:
    while True:
        yield from rng.random(_BLOCK).tolist()


class _Field:
    """The people who have been in a team and have not retired."""

    def __init__(self, uniforms: Iterator[float]) -> None:
        self.draw, self.people = uniforms.__next__, 0
        self.incumbents: list[int] = []
        self.place: dict[int, int] = {}
        #: Dicts, since their order is defined.
        self.collaborators: dict[int, dict[int, None]] = {}
        self.last_step: dict[int, int] = {}
        self.team_at: dict[int, list[int]] = {}

    def assemble(self, size: int, p: float, q: float) -> list[int]:
        """A draw that finds nobody falls back: from collaborators to incumbents to newcomers."""
        draw, incumbents = self.draw, self.incumbents
        team: list[int] = []
        seated: list[int] = []
        for _ in range(size):
            if draw() >= p or len(seated) == len(incumbents):
                team.append(self.people)
                self.people += 1
                continue
            pool = incumbents
            if seated and draw() < q:
                known = self.collaborators[seated[int(draw() * len(seated))]]
                pool = [each for each in known if each not in seated] or incumbents
            while (member := pool[int(draw() * len(pool))]) in seated:
                pass
            team.append(member)
            seated.append(member)
        return team

    def record(self, team: list[int], step: int, tau: int) -> None:
        everyone = dict.fromkeys(team)
        for member in team:
            if member not in self.place:
                self.place[member], self.collaborators[member] = len(self.incumbents), {}
                self.incumbents.append(member)
            self.collaborators[member] |= everyone
            del self.collaborators[member][member]
            self.last_step[member] = step
        self.team_at[step] = team
        for member in self.team_at.pop(step - tau, ()):
            if self.last_step[member] == step - tau:
                self._retire(member)

    def _retire(self, member: int) -> None:
        for other in self.collaborators.pop(member):
            del self.collaborators[other][member]
        place, moved = self.place[member], self.incumbents[-1]
        self.incumbents[place], self.place[moved] = moved, place
        del self.incumbents[-1], self.place[member], self.last_step[member]
