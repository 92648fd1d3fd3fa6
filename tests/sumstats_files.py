"""A simulated study as each program would write it."""

import ast
import re

import numpy as np
import pandas as pd

# HEADER=quantity, or just HEADER where the two agree. `beta`, `z`, `odds` and `f` are ALT's, and with a 1 the minor
# allele's.
# In each format the effects are those of the allele that its program's manual names.
_A1 = "A1=a1 A2=a2"
_SSF = "chromosome=chrom base_pair_location=pos effect_allele=a1 other_allele=a2"
_PLINK2 = "#CHROM=chrom POS=pos ID=rsid REF=ref ALT=alt A1=a1"
_SAIGE = (
    "CHR=chrom POS=pos MarkerID=rsid Allele1=ref Allele2=alt AC_Allele2=ac AF_Allele2=f BETA=beta SE=se Tstat=score"
)
HEADERS = {
    "GWAS-SSF": f"{_SSF} beta=beta1 standard_error=se effect_allele_frequency=f1 p_value=p rsid n",
    "GWAS Catalog, hm_ columns": "hm_rsid=rsid hm_chrom=chrom hm_pos=pos hm_other_allele=ref hm_effect_allele=alt "
    f"hm_beta=beta hm_effect_allele_frequency=f {_SSF} beta=beta1 standard_error=se p_value=p",
    "GWAS-VCF": "#CHROM=chrom POS=pos ID=rsid REF=ref ALT=alt ES=beta SE=se LP=lp AF=f SS=n",
    "eQTL Catalogue": "molecular_trait_id=gene chromosome=chrom position=pos ref alt variant=name maf=f1 "
    "pvalue=p beta se "
    "ac an rsid",
    "eQTL Catalogue credible sets": "molecular_trait_id=gene cs_id=gene variant=name rsid pvalue=p beta se z",
    "Million Veteran Program": "SNP_ID=rsid chrom pos ref alt ea=a1 af=f1 num_samples=n beta=beta1 sebeta=se pval=p",
    "FinnGen": "#chrom=chrom pos ref alt rsids=rsid nearest_genes=gene pval=p mlogp=lp beta sebeta=se af_alt=f",
    "FinnGen, disease": "#chrom=chrom pos ref alt rsids=rsid pval=p beta sebeta=se af_alt=f af_alt_cases=f",
    "GTEx or tensorQTL": "gene_id=gene variant_id=gtex ma_count=mac maf=f1 pval_nominal=p slope=beta slope_se=se",
    "tensorQTL, interaction": "phenotype_id=gene variant_id=gtex af=f ma_count=mac pval_g=info b_g=info b_g_se=f1 "
    "pval_i=f b_i=f1 b_i_se=info pval_gi=p b_gi=beta b_gi_se=se",
    "QTLtools": "phe_id=gene phe_chr=chrom phe_from=n var_id=rsid var_chr=chrom var_from=pos var_to=pos nom_pval=p "
    "r_squared=info slope=beta slope_se=se best_hit=zero",
    "RVTESTS or RAREMETAL": "CHROM=chrom POS=pos REF=ref ALT=alt N_INFORMATIVE=n AF=f HWE_PVALUE=info U_STAT=score "
    "SQRT_V_STAT=inverse ALT_EFFSIZE=beta PVALUE=p",
    "FinnGen or COVID-19 HGI meta-analysis": "#CHR=chrom POS=pos REF=ref ALT=alt fg_beta=info fg_sebeta=f1 fg_pval=f "
    "fg_af_alt=f all_meta_N=zero all_inv_var_meta_beta=beta all_inv_var_meta_sebeta=se all_inv_var_meta_p=p "
    "all_inv_var_het_p=info leave_fg_inv_var_meta_beta=info leave_fg_inv_var_meta_p=f rsid",
    "tensorQTL, renamed": "chrom pos molecular_trait_id=gene variant_id=name af=f pvalue=p bhat=beta sebhat=se n",
    "PLINK 2, linear": f"{_PLINK2} A1_FREQ=f1 TEST=add OBS_CT=n BETA=beta1 SE=se T_STAT=z1 P=p",
    "PLINK 2, logistic": f"{_PLINK2} TEST=add OBS_CT=n OR=odds1 LOG(OR)_SE=se Z_STAT=z1 P=p",
    "PLINK 2": f"{_PLINK2} OMITTED=a2 OBS_CT=n BETA=beta1 SE=se P=p",
    "PLINK 1.9": "CHR=chrom SNP=rsid BP=pos A1=a1 TEST=add NMISS=n BETA=beta1 STAT=z1 P=p",
    "PLINK 1.9, case-control": f"CHR=chrom SNP=rsid BP=pos {_A1} F_A=f1 F_U=f1 P=p OR=odds1",
    "PLINK 1.9, qassoc": "CHR=chrom SNP=name BP=pos NMISS=n BETA=beta1 SE=se R2=info T=z1 P=p",
    "REGENIE": "CHROM=chrom GENPOS=pos ID=rsid ALLELE0=ref ALLELE1=alt A1FREQ=f N=n TEST=add BETA=beta SE=se LOG10P=lp",
    "REGENIE --htp": "Name=name Chr=chrom Pos=pos Ref=ref Alt=alt Trait=gene Model=firth Effect=odds LCI_Effect=lower "
    "UCI_Effect=upper Pval=p AAF=f Num_Cases=half Num_Controls=half",
    "BOLT-LMM": "SNP=rsid CHR=chrom BP=pos GENPOS=info ALLELE1=a1 ALLELE0=a2 A1FREQ=f1 BETA=beta1 SE=se "
    "P_BOLT_LMM_INF=p",
    "GEMMA": "chr=chrom rs=rsid ps=pos n_miss=zero allele1=a1 allele0=a2 af=f1 beta=beta1 se l_remle=info p_wald=p",
    "SAIGE": f"{_SAIGE} var=info p.value=p N=n",
    "SAIGE, binary": f"{_SAIGE} p.value=p Is.SPA=true N_case=half N_ctrl=half",
    "METAL": "MarkerName=rsid Allele1=a1 Allele2=a2 Freq1=f1 Effect=beta1 StdErr=se P-value=p",
    "SNPTEST": "rsid chromosome=chrom position=pos alleleA=ref alleleB=alt all_total=n all_maf=f1 "
    "frequentist_add_pvalue=p frequentist_add_beta_1=beta frequentist_add_se_1=se",
    "GCTA-COJO, conditional": "Chr=chrom SNP=rsid bp=pos refA=a1 freq=f1 b=info se=info p=info n "
    "bC=beta1 bC_se=se pC=p",
    "fastGWA": f"CHR=chrom SNP=rsid POS=pos {_A1} N=n AF1=f1 BETA=beta1 SE=se P=p",
    "fastGWA, GLMM": f"CHR=chrom SNP=rsid POS=pos {_A1} N=n AF1=f1 T=score P_noSPA=p BETA=beta1 SE=se P=p",
    "SMR": f"SNP=rsid Chr=chrom BP=pos {_A1} Freq=f1 Probe=gene Probe_Chr=chrom Probe_bp=n Gene=gene b=beta1 SE=se p",
    "GCTA .ma": f"SNP=rsid {_A1} freq=f1 b=beta1 se p N=n",
    "PGC": f"CHR=chrom SNP=rsid BP=pos {_A1} FRQ_A_1000=f1 FRQ_U_1000=f1 INFO=info OR=odds1 SE=se P=p ngt=zero",
    "PGC, VCF-like": f"CHROM=chrom ID=rsid POS=pos {_A1} FCAS=f1 FCON=f1 BETA=beta1 SE=se PVAL=p NCAS=half NCON=half",
    "eQTLGen": "Pvalue=p SNP=rsid SNPChr=chrom SNPPos=pos AssessedAllele=a1 OtherAllele=a2 Zscore=z1 Gene=gene "
    "GeneChr=chrom NrSamples=n",
    "deCODE": "Chrom=chrom Pos=pos Name=backwards rsids=rsid effectAllele=alt otherAllele=ref Beta=beta Pval=p "
    "minus_log10_pval=lp SE=se N=n ImpMAF=f1",
    "Pan-UKB": "chr=chrom pos ref alt af_EUR=f beta_EUR=beta se_EUR=se neglog10_pval_EUR=lp low_confidence_EUR=false",
    "Pan-UKB, disease": "chr=chrom pos ref alt af_cases_EUR=f af_controls_EUR=f beta_EUR=beta se_EUR=se "
    "neglog10_pval_EUR=lp",
    "Neale lab": "variant=name minor_allele=a1 minor_AF=f1 low_confidence_variant=false n_complete_samples=n AC=ac "
    "ytx=score beta se tstat=z pval=p",
    "MungeSumstats or the like": "SNP=rsid CHR=chrom BP=pos A1=ref A2=alt INFO=info OR=odds SE=se P=p NGT=zero",
    "other table": "CHR=chrom POS=pos ID=rsid REF=ref ALT=alt A1=a1 N=n BETA=beta1 SE=se P=p",
}
WITHOUT_DIRECTION = {"PLINK 1.9, qassoc", "QTLtools", "MungeSumstats or the like"}
BINARY = {name for name in HEADERS if any(word in name for word in ("disease", "logistic", "case", "binary", "PGC"))}
BINARY |= {"REGENIE --htp", "fastGWA, GLMM", "MungeSumstats or the like"}


def quantities(table, binary=False):
    """Everything that any format says about a simulated table, whose effect allele is taken as ALT."""
    t, scale = table, 2 if binary else 1  # log odds ratios, with as many cases as controls
    beta, se, minor = t.beta * scale, t.se * scale, t.eaf <= 0.5
    ref, alt, turn, place = t.other_allele, t.effect_allele, np.where(minor, 1, -1), "1:" + t.pos.astype(str)
    f1 = np.minimum(t.eaf, 1 - t.eaf)
    names = {"rsid": t.id, "name": place + ":" + ref + ":" + alt, "backwards": place + ":" + alt + ":" + ref}
    names["gtex"] = "chr" + names["name"].str.replace(":", "_") + "_b38"
    alleles = {"ref": ref, "alt": alt, "a1": alt.where(minor, ref), "a2": ref.where(minor, alt)}
    effects = {"beta": beta, "beta1": turn * beta, "z": beta / se, "z1": turn * beta / se, "score": beta / se**2}
    ratios = {"odds": beta, "odds1": turn * beta, "lower": beta - 1.959964 * se, "upper": beta + 1.959964 * se}
    counts = {"n": t.n, "half": t.n // 2, "an": 2 * t.n, "ac": 2 * t.n * t.eaf, "mac": 2 * t.n * f1}
    same = {"gene": "ENSG01", "add": "ADD", "firth": "ADD-WGR-FIRTH", "true": "true", "false": "false", "zero": 0}
    return pd.DataFrame(
        {"chrom": t.chrom, "pos": t.pos, "se": se, "p": t.p, "lp": -np.log10(t.p), "f": t.eaf, "f1": f1}
        | {"info": 0.5 + t.eaf / 2, "inverse": 1 / se}
        | {name: np.exp(values) for name, values in ratios.items()}
        | {name: values.round().astype(int) for name, values in counts.items()}
        | names
        | alleles
        | effects
        | same
    )


def layout(name):
    """Return a format's headers, each with its quantity."""
    return {header: quantity or header for header, _, quantity in (c.partition("=") for c in HEADERS[name].split())}


def as_written(values, columns):
    """Return the table that has these quantities under these headers."""
    return pd.DataFrame({header: values[quantity] for header, quantity in columns.items()})


def remedies(message):
    """Return each `columns=` that a message names, as a dict."""
    return [ast.literal_eval(found) for found in re.findall(r"`columns\d?=(\{.*?\})`", str(message))]


def write(table, name, path):
    """Save a table. In a GWAS-VCF, all but the first five columns are fields of one."""
    if name == "GWAS-VCF":
        fields = table.iloc[:, 5:]
        cells = [":".join("." if pd.isna(value) else str(value) for value in row) for row in fields.to_numpy()]
        table = table.iloc[:, :5].assign(QUAL=".", FILTER="PASS", INFO=".", FORMAT=":".join(fields), T=cells)
    table.to_csv(path, sep="\t", index=False)
