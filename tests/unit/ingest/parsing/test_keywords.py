import re

import pytest

from forecast.ingest.parsing import keywords
from tests.support.reading import FIRST_QUARTER, get_values, read_text

# By language: headings for the date, a quantity and the revenue.
HEADINGS = {
    "ar": "التاريخ,الكمية,المبيعات",
    "cs": "Datum,Množství,Tržby",
    "da": "Dato,Antal,Omsætning",
    "de": "Datum,Stückzahl,Nettoumsatz",
    "el": "Ημερομηνία,Ποσότητα,ΠΩΛΗΣΕΙΣ",
    "en": "Date,Units,Revenue",
    "es": "Fecha,Unidades,Facturación",
    "fi": "Päivämäärä,Määrä,Liikevaihto",
    "fr": "Date,Quantité,CA HT",
    "hu": "Dátum,Mennyiség,Árbevétel",
    "id": "Tanggal,Jumlah,Pendapatan",
    "it": "Data,Quantità,Fatturato",
    "ja": "日付,売上数量,売上高",
    "ko": "날짜,판매수량,매출액",
    "nb": "Dato,Antall,Omsetning",
    "nl": "Datum,Aantal,Omzet",
    "pl": "Data,Ilość,Przychody",
    "pt": "Data,Quantidade,Receita",
    "ro": "Data,Cantitate,Vânzări",
    "ru": "Дата,Кол-во,Выручка",
    "sv": "Datum,Antal,Försäljning",
    "tr": "TARİH,Satış Adedi,HASILAT",
    "uk": "Дата,Кількість,Дохід",
    "vi": "Ngày,Số lượng,Doanh thu",
    "zh": "日期,銷量,營業額",
}


@pytest.mark.parametrize("language", keywords.list_languages())
def test_revenue_is_the_main_series_in_each_language(language):
    assert (
        get_values(read_text(f"{HEADINGS[language]} / 2024-01,71,10 / 2024-02,93,20 / 2024-03,84,30")) == FIRST_QUARTER
    )
    assert HEADINGS[language].split(",")[0] in keywords.DATE


def test_every_list_exists_in_english_and_matches_its_entries():
    word_lists = keywords.load_word_lists()
    for lists in word_lists.values():
        assert lists.keys() <= word_lists["en"].keys()
        for name, text in lists.items():
            for entry in map(str.strip, text.split(",")):
                re.compile(entry)
                if re.fullmatch(r"[\w ]+\*?", entry):
                    assert entry.removesuffix("*") in keywords.KeywordMatcher(name)


@pytest.mark.parametrize(
    "heading",
    ["Orange", "CA stores", "Real estate", "Data usage", "Tags", "AR", "EV", "Gun", "Bass", "Slot", "Brut", "Durum"],
)
def test_english_heading_matches_no_other_language(heading):
    matchers = keywords.TIME + keywords.DAY + keywords.YEAR + keywords.REVENUE + keywords.AMOUNT + keywords.PRICE
    assert heading not in matchers + keywords.DERIVED + keywords.ACTUAL + keywords.CLOSE + keywords.OPEN_HIGH_LOW
