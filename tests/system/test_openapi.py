"""Schemathesis against the OpenAPI document."""

import subprocess
from pathlib import Path

from tests.stack import FACTBUS

# Rules across fields, such as "a place needs both `channel` and `sender`", are not in the schemas.
# And Litestar's 405 names one of a path's methods, not all.
NOT_CHECKED = "positive_data_acceptance,allow_header_conformance"


def test_the_gateway_keeps_to_its_openapi_document(space, tmp_path):
    command = [
        *(Path(FACTBUS).with_name("schemathesis"), "run", f"{space.stack.url}/openapi.json"),
        *("--header", f"Authorization: Bearer {space.admin_token}", "--exclude-path", "/v1/updates"),
        *(
            "--exclude-checks",
            NOT_CHECKED,
            "--phases",
            "coverage,fuzzing",
            "--max-examples",
            "5",
            "--seed",
            "1",
        ),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
