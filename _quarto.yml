# The site. Build it with scripts/build_site.py, which prepares the notebooks and fetches KaTeX.
project:
  type: website
  resources: [site.js]

website:
  title: colocnb
  page-navigation: true
  bread-crumbs: false
  sidebar:
    style: docked
    search: true
    collapse-level: 1
    contents:
      - text: Start here
        href: index.ipynb
      # The build puts the lessons here, in the order of PARTS in nbs/src/course/lessons.ipynb.
      - section: How-to guides
        contents:
          - guides/own_files.ipynb
          - guides/results.ipynb
          - guides/ld_panels.ipynb
          - guides/pitfalls.ipynb
          - guides/many_traits.ipynb
          - guides/screens.ipynb
          - guides/scans.ipynb
          - guides/cluster.ipynb
          - guides/jupyter.ipynb
          - guides/teaching.ipynb
      - section: Reference
        contents:
          - guides/reference.ipynb
          - guides/commands.ipynb
          - book/appendix/01_notation.ipynb
          - guides/coming_from.ipynb
          - book/appendix/04_computing.ipynb
          - book/appendix/02_errata.ipynb
          - book/appendix/03_bibliography.ipynb
      - section: Evidence
        contents:
          - guides/validation_coloc.ipynb
          - guides/validation_noise.ipynb
          - guides/validation_ldabf.ipynb
          - guides/benchmarks.ipynb
      - section: The rest of the source
        contents:
          - {section: Data, contents: src/data/*}
          - {section: Colocalization, contents: "src/coloc/*.ipynb"}
          - {section: One causal variant, contents: src/coloc/abf/*}
          - {section: SuSiE, contents: src/coloc/susie/*}
          - {section: The joint model, contents: src/coloc/joint/*}
          - {section: LD-ABF, contents: src/ldabf/*}
          - {section: Files, contents: src/io/*}
          - {section: Whole genomes, contents: src/workflows/*}
          - {section: Plots and views, contents: src/show/*}
          - {section: Commands, contents: src/cli/*}
          - {section: Course, contents: src/course/*}

format:
  html:
    theme: default  # the others load fonts from the network
    css: styles.css
    toc: true
    toc-depth: 2
    grid: {body-width: 920px, sidebar-width: 270px, margin-width: 170px}
    tbl-colwidths: false
    html-math-method: {method: katex, url: /katex/}
    html-table-processing: none
    include-in-header:
      text: '<link rel="icon" href="data:,"><script src="/site.js" defer></script>'
