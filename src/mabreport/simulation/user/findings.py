"""What the trial of a policy found, in a form that can be kept and checked against the disk without Numba."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from mabreport.core.errors import PolicyError
from mabreport.core.experiment import UserCode
from mabreport.core.fingerprint import fingerprint
from mabreport.simulation.user.packages import package_version

MAX_INPUT_BYTES = 100_000_000


@dataclass
class Findings:
    """Files and folders go by their names within the study, each with its index in `UserCode.folders`."""

    files: dict[str, int] = field(default_factory=dict)
    """Those that it read or looked for."""
    listed: dict[str, int] = field(default_factory=dict)
    """The folders whose entries it listed."""
    libraries: dict[str, str] = field(default_factory=dict)
    """The distribution of each installed module that it imports."""
    reason: str = ""
    """Why it is interpreted. Empty if it is compiled."""
    step_seconds: float = 0.0

    def paths(self, code: UserCode) -> dict[str, Path]:
        """Where its files and listed folders are on this machine."""
        return {name: Path(code.folders[folder], name) for name, folder in (self.files | self.listed).items()}

    def completed(self, code: UserCode) -> UserCode:
        """The policy's code, with its inputs as they are on the disk now."""
        paths = {name: path for name, path in self.paths(code).items() if name in self.files and name != code.file}
        present = {name: path for name, path in sorted(paths.items()) if path.is_file()}
        if (size := sum(path.stat().st_size for path in present.values())) > MAX_INPUT_BYTES:
            raise PolicyError(f"{code.file}: it reads {size:,} bytes of files, past the limit of {MAX_INPUT_BYTES:,}.")
        return replace(
            code,
            files=code.files | {name: _content(path) for name, path in present.items()},
            absent=tuple(sorted(paths.keys() - present.keys())),
            packages={name: package_version(name, module) for module, name in self.libraries.items()},
            compiled=not self.reason,
            reason=self.reason,
            step_seconds=self.step_seconds,
        )

    def stamp(self, completed: UserCode) -> str:
        """It changes with any input, and so says whether these findings still hold."""
        paths = self.paths(completed)
        return fingerprint(completed, [sorted(entry.name for entry in paths[name].glob("*")) for name in self.listed])


def _content(path: Path) -> bytes:
    """A module is kept as a policy's own file is, without a byte-order mark and with plain line ends."""
    content = path.read_bytes()
    return content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n") if path.suffix == ".py" else content
