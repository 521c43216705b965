"""As much of the Hugging Face Hub as its real client needs, in memory and on loopback."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

USER = "ada"
WRITE_TOKEN = "hf_fakeTokenThatWrites"
READ_TOKEN = "hf_fakeTokenThatReads"
ROLES = {f"Bearer {WRITE_TOKEN}": "write", f"Bearer {READ_TOKEN}": "read"}
REPO = r"(?P<repo>(?:datasets/)?[^/]+/[^/]+)"
API = rf"/api/(?:models/)?{REPO}"
REVISION = r"(?P<revision>[^/]+)"
ROUTES = [
    ("GET", r"/api/whoami-v2", "whoami"),
    ("POST", r"/api/repos/create", "create"),
    ("POST", r"/api/validate-yaml", "validate_card"),
    ("GET", rf"{API}/auth-check/write", "check_write"),
    ("GET", rf"{API}/refs", "refs"),
    ("POST", rf"{API}/branch/(?P<name>[^/]+)", "create_branch"),
    ("GET", rf"{API}/tree/{REVISION}/?(?P<folder>.*)", "tree"),
    ("GET", rf"{API}(?:/revision/{REVISION})?", "info"),
    ("POST", rf"{API}/paths-info/{REVISION}", "paths_info"),
    ("POST", rf"{API}/preupload/{REVISION}", "preupload"),
    ("POST", rf"{API}/commit/{REVISION}", "commit"),
    ("POST", rf"/{REPO}\.git/info/lfs/objects/batch", "lfs_batch"),
    ("PUT", r"/lfs/(?P<oid>\w+)", "lfs_put"),
    ("GET|HEAD", rf"/{REPO}/resolve/{REVISION}/(?P<name>.+)", "resolve"),
]


@dataclass
class Repo:
    files: dict = field(default_factory=dict)
    private: bool = False
    branches: dict = field(default_factory=dict)
    tags: list = field(default_factory=list)

    @property
    def sha(self):
        return digest(repr(sorted((name, digest(content)) for name, content in self.files.items())).encode())


def card_errors(card):
    """The real Hub's checks of a card's metadata."""
    header = re.match(r"---\n(.*?)\n---", card, re.DOTALL)
    metadata = yaml.safe_load(header[1]) if header else {}
    results = [result for model in metadata.get("model-index", []) for result in model["results"]]
    ids = [("dataset.type", result["dataset"]["type"]) for result in results]
    ids += [("base_model", metadata["base_model"])] if "base_model" in metadata else []
    return [
        {"message": f'"{key}" with value "{value}" fails to match the required pattern'}
        for key, value in ids
        if not isinstance(value, str) or not re.fullmatch(r"(?:[\w-]+/)?[\w.-]+", value, re.ASCII)
    ]


def digest(content):
    return hashlib.sha1(content).hexdigest()


class FakeHub(ThreadingHTTPServer):
    """`repos` maps "user/name" or "datasets/user/name" to a Repo. Routes named in `broken` answer 403."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.requests, self.broken = {}, {}, [], set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def environment(self, home):
        """The variables that point a new process at this server, with its cache in `home`."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_TOKEN": WRITE_TOKEN,
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            # Any request for another host lands here and fails, so no test can reach the real Hub.
            **dict.fromkeys(["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"], self.url),
            **dict.fromkeys(["no_proxy", "NO_PROXY"], "127.0.0.1"),
        }


class Handler(BaseHTTPRequestHandler):
    def route(self):
        self.server.requests.append(f"{self.command} {self.path}")
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.role = ROLES.get(self.headers.get("Authorization"))
        for methods, pattern, name in ROUTES:
            if self.command in methods and (match := re.fullmatch(pattern, urlsplit(self.path).path)):
                arguments = {key: value and unquote(value) for key, value in match.groupdict().items()}
                self.repo_id = arguments.pop("repo", None)
                self.repo = self.server.repos.get(self.repo_id)
                writes = name in ("create", "create_branch", "check_write", "preupload", "commit")
                if self.repo_id and (not self.repo or (self.repo.private and not self.role)):
                    return self.reply({"error": "Repository not found"}, 404, {"X-Error-Code": "RepoNotFound"})
                if name in self.server.broken or (writes and self.role != "write"):
                    return self.reply({"error": "Not allowed"}, 403)
                if revision := arguments.pop("revision", None):
                    branches = {"main": self.repo, **self.repo.branches}
                    commits = {} if writes else {branch.sha: branch for branch in branches.values()}
                    self.repo = (commits | branches).get(revision)
                    if not self.repo:
                        return self.reply({"error": "Invalid rev id"}, 404, {"X-Error-Code": "RevisionNotFound"})
                return getattr(self, name)(**arguments)
        return self.reply({"error": "No such route"}, 404)

    do_GET = do_HEAD = do_POST = do_PUT = do_CONNECT = route

    def log_message(self, *_):
        pass

    def reply(self, content, status=200, headers=()):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "Content-Type": "application/json", **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def missing(self):
        self.reply({"error": "Entry not found"}, 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": self.repo.sha})

    def whoami(self):
        if not self.role:
            return self.reply({"error": "Invalid credentials"}, 401)
        orgs = [{"name": "lab", "roleInOrg": "write"}, {"name": "library", "roleInOrg": "read"}]
        return self.reply({"name": USER, "orgs": orgs, "auth": {"accessToken": {"role": self.role}}})

    def create(self):
        request = json.loads(self.body)
        repo_id = f"{request['organization'] or USER}/{request['name']}"
        status = 409 if repo_id in self.server.repos else 200
        self.server.repos.setdefault(repo_id, Repo(private=request.get("visibility") == "private"))
        self.reply({"url": f"{self.server.url}/{repo_id}"}, status)

    def validate_card(self):
        errors = card_errors(json.loads(self.body)["content"])
        self.reply({"errors": errors, "warnings": []}, 400 if errors else 200)

    def refs(self):
        def listed(names):
            return [{"name": name, "ref": name, "targetCommit": self.repo.sha} for name in names]

        self.reply({"branches": listed(["main", *self.repo.branches]), "tags": listed(self.repo.tags), "converts": []})

    def create_branch(self, name):
        if name in ["main", *self.repo.branches]:
            return self.reply({"error": "Reference already exists"}, 409)
        self.repo.branches[name] = Repo(dict(self.repo.files), self.repo.private)
        return self.reply({})

    def check_write(self):
        self.reply({})

    def info(self):
        siblings = [{"rfilename": name} for name in self.repo.files]
        repo_id = self.repo_id.removeprefix("datasets/")
        self.reply({"id": repo_id, "sha": self.repo.sha, "private": self.repo.private, "siblings": siblings})

    def entries(self, wanted):
        files = self.repo.files.items()
        return [{"type": "file", "path": n, "size": len(c), "oid": digest(c)} for n, c in files if wanted(n)]

    def tree(self, folder):
        entries = self.entries(lambda name: not folder or name.startswith(f"{folder}/"))
        return self.reply(entries) if entries or not folder else self.missing()

    def paths_info(self):
        self.reply(self.entries(lambda name: name in parse_qs(self.body.decode())["paths"]))

    def preupload(self):
        def mode(path):
            return "lfs" if path.endswith((".safetensors", ".onnx", ".skops")) else "regular"

        paths = [file["path"] for file in json.loads(self.body)["files"]]
        self.reply({"files": [{"path": path, "uploadMode": mode(path), "shouldIgnore": False} for path in paths]})

    def lfs_batch(self):
        objects = json.loads(self.body)["objects"]
        for blob in objects:
            blob["actions"] = {"upload": {"href": f"{self.server.url}/lfs/{blob['oid']}"}}
        self.reply({"transfer": "basic", "objects": objects})

    def lfs_put(self, oid):
        self.server.blobs[oid] = self.body
        self.reply({})

    def commit(self):
        for line in map(json.loads, self.body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                self.repo.files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                self.repo.files[value["path"]] = self.server.blobs[value["oid"]]
            elif line["key"] == "deletedFile":
                del self.repo.files[value["path"]]
        sha = self.repo.sha
        self.reply({"commitUrl": f"{self.server.url}/{self.repo_id}/commit/{sha}", "commitOid": sha})

    def resolve(self, name):
        if name not in self.repo.files:
            return self.missing()
        content = self.repo.files[name]
        return self.reply(content, headers={"X-Repo-Commit": self.repo.sha, "ETag": f'"{digest(content)}"'})
