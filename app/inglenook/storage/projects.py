"""Projects. A project's chats are those in the folder of its name."""

import json
import os
import time
from dataclasses import replace
from typing import Any

from inglenook.core.errors import UserError
from inglenook.core.files import chat_cache
from inglenook.core.messages import well_formed
from inglenook.core.phrases import Phrase
from inglenook.storage.database.connection import Database
from inglenook.storage.records import Project

MAX_NAME = 200


class Projects:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._transaction = database.transaction

    def all(self) -> list[Project]:
        return self._select("1 ORDER BY name")

    def find(self, name: str) -> Project | None:
        return next(iter(self._select("name = ?", _tidy(name))), None) if name else None

    def with_id(self, project_id: str) -> Project | None:
        return next(iter(self._select("id = ?", project_id)), None)

    def get(self, name: str) -> Project:
        if project := self.find(name):
            return project
        raise _missing(name)

    def create(self, name: str, **fields: Any) -> Project:
        """The chats of a folder with this name become the project's."""
        project = Project(f"project-{os.urandom(8).hex()}", _tidy(name), time.time(), **fields)
        with self._transaction(write=True):
            self._put(project)
        return project

    def change(self, project: Project, **fields: Any) -> Project:
        """Changes only these fields of what is stored now. Its chats follow a new name."""
        with self._transaction(write=True) as db:
            if not (before := self.with_id(project.id)):
                raise _missing(project.name)
            changed = replace(before, **fields)
            changed = replace(changed, name=_tidy(changed.name))
            self._put(changed)
            if changed.name != before.name:
                names = changed.name, before.name
                db.execute("UPDATE chat SET folder = ? WHERE folder = ?", names)
            return changed

    def remove(self, project: Project) -> None:
        """Erases it with its index and cached prefixes. Its chats stay, in a plain folder.

        `History.finish_erasing` then removes it from the copies.
        """
        with self._transaction() as db:
            chats = db.execute("SELECT id FROM chat WHERE folder = ?", (project.name,)).fetchall()
        self._database.erase_chats([project.id])
        for (chat_id,) in chats:
            chat_cache.forget(chat_id)

    def _put(self, project: Project) -> None:
        if not 0 < len(project.name) <= MAX_NAME:
            raise UserError(
                Phrase("errors", "A project needs a name of 1 to {limit} characters."),
                limit=MAX_NAME,
            )
        if (other := self.find(project.name)) and other.id != project.id:
            raise UserError(
                Phrase("errors", "There is a project named “{name}” already. Choose another name."),
                name=project.name,
            )
        with self._transaction(write=True) as db:
            db.execute(
                """INSERT INTO project (id, name, created, details) VALUES (?1, ?2, ?3, ?4)
                ON CONFLICT (id) DO UPDATE SET name = ?2, details = ?4""",
                (project.id, project.name, project.created, json.dumps(project.details)),
            )

    def _select(self, condition: str, *parameters: object) -> list[Project]:
        with self._transaction() as db:
            rows = db.execute(f"SELECT * FROM project WHERE {condition}", parameters)
            return [Project.from_row(row) for row in rows]


def _tidy(name: str) -> str:
    return well_formed(name).strip()


def _missing(name: str) -> UserError:
    return UserError(
        Phrase(
            "errors",
            "There is no project named “{name}”. Choose one from the list "
            "(`inglenook project list`).",
        ),
        name=name,
    )
