title: seqbook
author: the seqbook authors
copyright: "2026–2027"
exclude_patterns: [".*", _build, docs, grader, seqbook, seqbook_cli, slides, solutions, tests, tools, translations, "**/.ipynb_checkpoints"]

execute:
  execute_notebooks: "off"  # chapters are committed with their outputs; see `make chapters`

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

html:
  use_multitoc_numbering: false

sphinx:
  local_extensions:
    tools.site: .
  config:
    # Jupyter Book's own list, less Thebe, which raises a script error on every page,
    # and with a copy of MathJax, so that the book reads offline.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinx-mathjax-offline
      - tools.site
      - tools.slides.page
    include_patterns: ["book/*.md", "book/*.ipynb", "exercises/*/*.ipynb"]
    html_title: seqbook
    html_context:
      default_mode: auto  # or the theme logs an error on a first visit
    html_theme_options:
      navbar_persistent: []  # or the search box appears twice
      use_download_button: false  # its notebook has no diagrams; see tools/site/downloads.py
    html_copy_source: false
    html_static_path: [book/_static]
    html_css_files: [words.css, seqbook.css, quiz.css, print.css]
    html_js_files: [words.js, seqbook.js, fitting.js, found.js, quiz.js, editions.js]
    myst_heading_anchors: 3
