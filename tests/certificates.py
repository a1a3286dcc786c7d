import subprocess


def make_certificate(folder):
    """A self-signed certificate and its key in one file, made as docs/record.md says. It also names `agent.test`."""
    path = folder / "proxy.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=goalpath -addext"
    names = "subjectAltName=IP:127.0.0.1,DNS:agent.test"
    subprocess.run([*command.split(), names, "-keyout", path, "-out", path], check=True, capture_output=True)
    return path
