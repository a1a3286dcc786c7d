"""What people and CI systems read: terminal, HTML, CSV and JUnit. Nothing here computes a score."""
