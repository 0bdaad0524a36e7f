"""What an answer is. A new task is a file here and a line below."""

from app.learners.registry import look_up
from app.learners.tasks.task import Task

TASKS = {
    "single_label": "single_label:SingleLabel",
    "multi_label": "multi_label:MultiLabel",
}
DEFAULT_TASK, MULTI_LABEL = "single_label", "multi_label"


def task_named(name: str, classes: int = 0) -> Task:
    found: type[Task] = look_up("task", name, __name__, TASKS)
    return found(classes)
