"""What an answer is. A new task is a file here and a line below."""

from app.learners.registry import look_up
from app.learners.tasks.task import Task

TASKS = {
    "single_label": "single_label:SingleLabel",
}
DEFAULT_TASK = "single_label"


def task_named(name: str) -> Task:
    found: type[Task] = look_up("task", name, __name__, TASKS)
    return found()
