"""The steps of `Course`, which join the stages: collect, grade, publish and export."""
