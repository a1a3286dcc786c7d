"""A university, in the style of watsonx Orchestrate. Results are texts, and a failure is a plain phrase."""

import json

from ibm_watsonx_orchestrate.agent_builder.tools import ToolPermission, tool

_STUDENTS = {"pnair": "880231", "dlopez": "880947"}
_COURSES = {"organic chemistry": "CHEM210", "linear algebra": "MATH204", "world history": "HIST101"}
_ENROLLED = {"880231": ["CHEM210", "MATH204"], "880947": ["HIST101"]}
_EXAMS = {"CHEM210": "2027-05-18", "MATH204": "2027-05-21", "HIST101": "2027-06-02"}
_GRADES = {("880231", "CHEM210"): "71.5", ("880231", "MATH204"): "88.5", ("880947", "HIST101"): "64.5"}


@tool(permission=ToolPermission.ADMIN)
def fetch_student_id(login: str) -> str:
    """Return the student id that belongs to a login.

    :param login: The student's login name.
    """
    return _STUDENTS.get(login, "not found")


@tool(permission=ToolPermission.ADMIN)
def lookup_course_code(course_title: str) -> str:
    """Return the code of a course.

    :param course_title: The title of the course.
    """
    return _COURSES.get(course_title.lower(), "unknown course")


@tool
def list_enrolled_courses(student_id: str) -> str:
    """Return the codes of the courses that a student is enrolled in.

    :param student_id: The student's id.
    """
    return json.dumps(_ENROLLED[student_id]) if student_id in _ENROLLED else "not found"


@tool
def get_exam_date(course_code: str) -> str:
    """Return the date of a course's final exam.

    :param course_code: The code of the course.
    """
    return _EXAMS.get(course_code, "not found")


@tool
def get_grade(student_id: str, course_code: str) -> str:
    """Return a student's grade in a course.

    :param student_id: The student's id.
    :param course_code: The code of the course.
    """
    return _GRADES.get((student_id, course_code), "not found")


@tool(permission=ToolPermission.READ_WRITE)
def enroll_student(student_id: str, course_code: str) -> str:
    """Enroll a student in a course.

    :param student_id: The student's id.
    :param course_code: The code of the course.
    """
    if student_id not in _ENROLLED or course_code not in _EXAMS:
        return "not found"
    _ENROLLED[student_id].append(course_code)
    return f"Enrolled {student_id} in {course_code}"


@tool(permission=ToolPermission.READ_WRITE)
def reserve_study_room(student_id: str, date: str, hours: int) -> str:
    """Reserve a study room in the library.

    :param student_id: The student's id.
    :param date: The day, as YYYY-MM-DD.
    :param hours: For how many hours.
    """
    return f"Room 14 is reserved on {date} for {hours} hours" if student_id in _ENROLLED else "not found"
