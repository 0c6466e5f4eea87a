import pandas as pd
from made_up import QUICK

from errbar.report.sweep_figures import sweep_figures


def legend(svm_values):
    table = pd.DataFrame(
        [(c, seed, model) for model in ("logistic", "svm") for c in (0.1, 0.5) for seed in (0, 1)],
        columns=["models.logistic.C", "seed", "model"],
    ).assign(headline="AUC", value=[0.6, 0.7, 0.8, 0.9, *svm_values], low=0.0, high=1.0)
    _, by_seed = sweep_figures(table, ["models.logistic.C", "seed"])
    return [text.get_text() for text in by_seed.figure.legends[0].get_texts()]


def test_a_legend_gives_no_model_another_models_parameter():
    own = ["logistic, C=0.1", "logistic, C=0.5"]
    assert legend([0.5, 0.6, 0.5, 0.6]) == [*own, "svm"]
    assert legend([0.5, 0.6, 0.7, 0.8]) == [*own, "svm, logistic.C=0.1", "svm, logistic.C=0.5"]


def test_what_all_rows_share_is_said_once(cli, tmp_path):
    assert cli("-m", "study=demo", *QUICK, "models.logistic.C=0.1,1").status == 0
    (report,) = tmp_path.glob("outputs/*/*/report.html")
    page = report.read_text()
    assert "In every row the status is &#39;complete&#39;" in page and "<th>status</th>" not in page
    assert "models.<wbr>logistic.<wbr>C" in page
    assert {"status", "headline"} <= set(pd.read_csv(report.with_name("sweep.csv")))
