"""A method in a package of its own: it gives a word to each of the first shapes that it meets."""

from dataclasses import dataclass

from architect_builder import Agent, Library, Method, Run, ScriptedArchitect, Training


@dataclass(frozen=True, kw_only=True)
class WholeShapes(Method):
    """Names whole shapes, and then plays shortest programs."""

    roles = ("architect",)
    supervision = "programs"

    scenes: int = 20
    """Training scenes to look at."""

    def train(self, run: Training) -> None:
        library = Library(capacity=run.capacity)
        for scene in run.task.split("train")[: self.scenes]:
            for shape in scene.shapes:
                if shape.entry not in library.entries and not library.is_full:
                    library = library.add(shape.entry)
        run.report(ScriptedArchitect(library), progress=1, interactions=0)
        run.save(library)

    def load(self, run: Run, role: str) -> Agent:
        return ScriptedArchitect(run.library)
