"""Worked examples on a made-up library. A small model imitates far better than it follows instructions."""

SCHEMA = """\
CREATE TABLE author (id int PRIMARY KEY, name text, country text);
CREATE TABLE book (id int PRIMARY KEY, title text, pages int, author_id int, \
FOREIGN KEY (author_id) REFERENCES author(id));"""

EXAMPLES = (
    ("How many books have more than 300 pages?", "SELECT COUNT(*) FROM book WHERE pages > 300"),
    (
        "Show the titles of books by authors from Peru.",
        "SELECT book.title FROM book JOIN author ON book.author_id = author.id WHERE author.country = 'Peru'",
    ),
    ("What is the title of the longest book?", "SELECT title FROM book ORDER BY pages DESC LIMIT 1"),
    (
        "Which author wrote the most books?",
        "SELECT author.name FROM author JOIN book ON book.author_id = author.id "
        "GROUP BY author.id ORDER BY COUNT(*) DESC LIMIT 1",
    ),
    ("Which countries have at least 3 authors?", "SELECT country FROM author GROUP BY country HAVING COUNT(*) >= 3"),
    ("Name the authors who have no book.", "SELECT name FROM author WHERE id NOT IN (SELECT author_id FROM book)"),
    ("For each country, how many authors are there?", "SELECT country, COUNT(*) FROM author GROUP BY country"),
)
