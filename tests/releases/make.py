"""Store what the users of a release hold: the code of its pages, and tables that it wrote from simulated files.

git worktree add ../release 6747ce3   # 0.2.0; 8550cec is 0.1.0
python tests/releases/make.py ../release
"""

import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

HERE = Path(__file__).resolve().parent
RELEASE = Path(sys.argv[1]).resolve()
sys.path.insert(0, str(RELEASE))

from colocnb import __version__  # noqa: E402
from colocnb.data.simulate import simulate_haplotypes, simulate_locus  # noqa: E402

STORED = HERE / __version__
# These read the checkout's own source or stored measurements, so only their imports from the package are kept.
IMPORTS_ONLY = {"benchmarks", "commands", "reference", "validation_coloc", "validation_ldabf", "validation_noise"}


def colocnb(*arguments, cwd):
    command = [sys.executable, "-c", "from colocnb.cli.main import main; main()", *arguments]
    subprocess.run(command, cwd=cwd, env=os.environ | {"PYTHONPATH": str(RELEASE)}, check=True)


def code_of(path):
    """Return a notebook's code cells, and the Python blocks of its prose that call the package and need no cluster."""
    found = []
    for cell in json.loads(path.read_bytes())["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "code":
            found.append(source)
        else:
            blocks = re.findall(r"```python\n(.*?)```", source, re.DOTALL)
            found += [block for block in blocks if "colocnb." in block and "SLURMCluster" not in block]
    if path.stem in IMPORTS_ONLY:
        return re.findall(r"^from colocnb.*", "\n".join(found), re.MULTILINE)
    return found


def store(name, cells):
    """Write a page, unless an earlier release has the same code."""
    code = "\n# %%\n".join(cell.strip() for cell in cells) + "\n"
    earlier = [page for page in HERE.glob("*/*/*.txt") if STORED not in page.parents]
    if cells and code not in [page.read_text(encoding="utf-8") for page in earlier]:
        path = STORED / f"{name}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(code, encoding="utf-8")


def store_pages():
    with tempfile.TemporaryDirectory() as course:
        colocnb("course", ".", "--solutions", cwd=course)
        handed_out = {path.name for path in Path(course).glob("source/*/*.ipynb")}
        for path in Path(course).glob("source/*/*.ipynb"):
            folder = "real_data" if "datasets.fetch" in "".join(cells := code_of(path)) else "course"
            store(f"{folder}/{path.parent.name}_{path.stem}", cells)
    for path in [RELEASE / "nbs/index.ipynb", *RELEASE.glob("nbs/guides/*.ipynb")]:
        if path.name not in handed_out:
            store(f"guides/{path.stem}", code_of(path))
    readme = (RELEASE / "README.md").read_text(encoding="utf-8")
    commands = [f"shell({line.partition('#')[0].strip()!r})" for line in re.findall(r"^colocnb .*", readme, re.M)]
    store("guides/readme", [*re.findall(r"```python\n(.*?)```", readme, re.DOTALL), *commands])


def store_files():
    """Write simulated files under the names that the pages use, and the release's results for them."""
    folder, tables = HERE / "inputs", STORED / "tables"
    (folder / "tissues").mkdir(parents=True, exist_ok=True)
    tables.mkdir(exist_ok=True)

    def write(name, text):
        (folder / name).write_bytes(gzip.compress(text.encode(), mtime=0))

    def tsv(table):
        return pd.DataFrame(table).to_csv(sep="\t", index=False, float_format="%.6g", lineterminator="\n")

    fixed = {"QUAL": ".", "FILTER": "PASS", "INFO": "."}

    def vcf(site, alleles):
        pairs = alleles.astype(int).reshape(len(alleles), -1, 2)
        people = {f"p{k}": [f"{a}|{b}" for a, b in pairs[:, k]] for k in range(pairs.shape[1])}
        return "##fileformat=VCFv4.2\n" + tsv(site | fixed | {"FORMAT": "GT"} | people)

    def catalogue(gene, t):
        named = {"molecular_trait_id": gene, "chromosome": 5, "position": position, "ref": t.other_allele}
        counts = {"maf": maf, "ac": (2 * t.n * t.eaf).round(), "an": 2 * t.n}
        return pd.DataFrame(named | {"alt": t.effect_allele, "beta": t.beta, "se": t.se} | counts)

    shared, other = (simulate_locus({60: 9}, {causal: 8}, n_variants=120, seed=1) for causal in (60, 10))
    t = shared.table1
    position, maf = t.pos + 74_300_000, t.eaf.clip(upper=1 - t.eaf)
    site = {"#CHROM": 5, "POS": position, "ID": t.id, "REF": t.other_allele, "ALT": t.effect_allele}
    plink = {"A1": t.effect_allele, "A1_FREQ": t.eaf, "OBS_CT": t.n, "BETA": t.beta, "SE": t.se}
    write("gwas.tsv.gz", tsv(site | plink | {"T_STAT": t.beta / t.se}))
    values = [f"{row.beta:.6g}:{row.se:.6g}:{row.eaf:.6g}:{row.n:.0f}" for row in t.itertuples()]
    header = "##fileformat=VCFv4.2\n##SAMPLE=<ID=trait,StudyType=Continuous>\n"
    write("gwas.vcf.gz", header + tsv(site | fixed | {"FORMAT": "ES:SE:AF:SS", "trait": values}))
    genes = [catalogue("ENSG00000113161", shared.table2), catalogue("ENSG00000113163", other.table2)]
    write("eqtl.tsv.gz", tsv(genes[0]))
    for name in ("all_genes.tsv.gz", "tissues/liver.tsv.gz", "tissues/muscle.tsv.gz"):
        write(name, tsv(pd.concat(genes)))
    write("panel.vcf.gz", vcf(site, shared.alleles[:, :400]))
    gene = '5\tsimulated\tgene\t75336329\t75362101\t.\t+\t.\tgene_id "ENSG00000113161.15"; gene_name "HMGCR";\n'
    for name in ("genes.gtf.gz", "gencode.v44.annotation.gtf.gz"):
        write(name, gene)

    alleles, positions = simulate_haplotypes(300, 80, spacing=150)
    site = {"#CHROM": 6, "POS": positions, "ID": ".", "REF": "A", "ALT": "G"}
    write("chr6.vcf.gz", vcf(site, alleles))
    (folder / "samples.panel").write_text(tsv({"sample": [f"p{k}" for k in range(40)], "pop": ["north", "south"] * 20}))

    colocnb("coloc", "gwas.vcf.gz", "eqtl.tsv.gz", "-o", "stored_locus.tsv", cwd=folder)
    colocnb("screen", "gwas.tsv.gz", "all_genes.tsv.gz", "-o", "stored_genes.tsv", cwd=folder)
    scan = "ldabf chr6.vcf.gz --populations samples.panel --peaks stored_peaks.tsv -o stored_scan.tsv.gz"
    colocnb(*scan.split(), cwd=folder)
    if __version__ != "0.1.0":
        joint = "coloc gwas.vcf.gz eqtl.tsv.gz --ld panel.vcf.gz --signals stored_signals.tsv -o stored_joint.tsv"
        colocnb(*joint.split(), cwd=folder)
    for path in folder.glob("stored_*"):
        path.replace(tables / path.name)


store_pages()
store_files()
