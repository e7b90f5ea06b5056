# Publishes the book. Once, in Settings > Pages, set the source to "GitHub Actions".
name: Pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - id: pages
        uses: actions/configure-pages@v5
      # The chapters are committed with their outputs, so rendering needs no PyTorch and no data.
      - run: >-
          python -m pip install -c constraints.txt
          jupyter-book resvg-py sphinx-mathjax-offline sphinx-revealjs opencc polib pydantic
      - run: python -m tools.translations.building
        env:
          SEQBOOK_SITE_URL: ${{ steps.pages.outputs.base_url }}
          SEQBOOK_REPOSITORY: ${{ github.repository }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

  # Colab opens a notebook from a repository, and not from a site.
  colab:
    needs: deploy
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      BRANCH: colab-notebooks
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: github-pages
      - name: Replace the branch with the site's notebooks for Colab
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tar -xf artifact.tar
          mv zh-TW/colab colab/zh-TW
          mv zh-CN/colab colab/zh-CN
          cd colab
          git init --quiet
          git add book exercises zh-TW zh-CN
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit --quiet --message "Notebooks for Colab, made from $GITHUB_SHA"
          gh auth setup-git
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "HEAD:refs/heads/$BRANCH"
