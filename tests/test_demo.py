def test_the_demo_records_scores_and_never_overwrites(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = cli("demo").stdout
    for part in ("scripted", "after request_day_off-1", "PASS  right", "FAIL  wrong", "goalpath record --upstream"):
        assert part in shown
    assert cli("score", "goalpath-demo/cases", "goalpath-demo/runs").exit_code == 0
    assert cli("check", "goalpath-demo/cases", "--tools", "goalpath-demo/tools.py").exit_code == 0
    assert "goalpath-demo-2" in cli("demo").stdout
    assert cli("demo", "-o", "goalpath-demo").exit_code == 2
