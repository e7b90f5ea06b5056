"""Who is in the class and when their work is due, from the tables that instructors have."""
