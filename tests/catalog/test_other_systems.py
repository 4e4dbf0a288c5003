"""Files from systems and languages that have no entry among the layouts, read by the general rules.

Each holds the same two invented products: an oil, which has two variants where the system has such, and a mug.
"""
# ruff: noqa: E501

import io
import json

import pandas as pd
import pytest
import xlsxwriter

from prodsim_core import ProdsimError
from prodsim_core.catalog.columns.attributes import role_text
from prodsim_core.catalog.columns.choice import ColumnChoiceNeeded
from prodsim_core.ui.text import for_page, plain
from tests.catalog.test_formats import zipped

LARGE, SMALL, MUG = "4006381333931", "5901234123457", "4712300010011"
SIZES = [("1 l", LARGE, 14.0), ("250 ml", SMALL, 4.5)]


def nodes(objects):
    return {"edges": [{"cursor": "x", "node": one} for one in objects], "pageInfo": {"hasNextPage": False}}


def both(make):
    return [
        make(1, "Olive oil", "Pantry", SIZES),
        make(2, "Stone mug", "Cups", [("Default Title", MUG, 9.0)]),
    ]


WITH_VARIANTS = {
    "shopify graphql": {"data": {"products": nodes(both(lambda n, title, kind, sizes: {
        "id": f"gid://shop/Product/{n}", "title": title, "productType": kind, "seo": {"title": "Buy it"},
        "priceRangeV2": {"maxVariantPrice": {"amount": "14.0", "currencyCode": "EUR"}},
        "collections": nodes([{"title": "All"}]),
        "variants": nodes({"id": f"gid://shop/V/{code}", "title": size, "barcode": code, "compareAtPrice": "20.00",
                           "price": {"amount": str(price), "currencyCode": "EUR"},
                           "selectedOptions": [{"name": "Size", "value": size}]} for size, code, price in sizes),
    }))}},
    "vtex": both(lambda n, title, kind, sizes: {
        "productId": str(n), "productName": title, "brand": "Norra", "categories": [f"/{kind}/"], "categoryId": "7",
        "items": [{"itemId": code[:5], "name": f"{title} {size}".removesuffix(" Default Title"), "ean": code,
                   "sellers": [{"sellerName": "Us", "commertialOffer": {
                       "Price": price, "ListPrice": 20.0, "PriceWithoutDiscount": 20.0, "AvailableQuantity": 3}}]}
                  for size, code, price in sizes],
    }),
    "tiendanube": both(lambda n, title, kind, sizes: {
        "id": n, "name": {"es": title, "pt": "Outro"}, "handle": {"es": "x"}, "attributes": [{"es": "Tamaño"}],
        "categories": [{"id": 5, "name": {"es": kind}}],
        "variants": [{"id": 9, "product_id": n, "price": "20.00", "promotional_price": f"{price:.2f}", "cost": "1.00",
                      "barcode": code, "values": [{"es": size}]} for size, code, price in sizes],
    }),
    "bigcommerce": {"meta": {"pagination": {"total": 2}}, "data": both(lambda n, title, kind, sizes: {
        "id": n, "name": title, "price": 9, "cost_price": 1, "sale_price": 0, "category_name": kind,
        "variants": [{"id": 8, "sku": code[:4], "upc": code, "price": price if n == 1 else None,
                      "option_values": [{"id": 1, "label": size, "option_display_name": "Size"}]}
                     for size, code, price in sizes],
    })},
    "etsy": {"count": 2, "results": both(lambda n, title, kind, sizes: {
        "listing_id": n, "title": title, "description": "Made here", "taxonomy_path": [kind],
        "price": {"amount": 100, "divisor": 100, "currency_code": "EUR"},
        "inventory": {"products": [{"product_id": 3, "sku": code, "property_values": [
            {"property_name": "Size", "values": [size]}],
            "offerings": [{"quantity": 2, "price": {"amount": int(price * 100), "divisor": 100}}]}
            for size, code, price in sizes]},
    })},
    "shoptet": f"""<SHOP><SHOPITEM id="1"><NAME>Olive oil</NAME><CATEGORIES><CATEGORY id="3">Pantry</CATEGORY>
        </CATEGORIES><VARIANTS>{"".join(f"<VARIANT><CODE>{code[:3]}</CODE><EAN>{code}</EAN><PRICE_VAT>{price}</PRICE_VAT>"
        f"<PURCHASE_PRICE>1</PURCHASE_PRICE><PARAMETERS><PARAMETER><NAME>Objem</NAME><VALUE>{size}</VALUE></PARAMETER>"
        "</PARAMETERS></VARIANT>" for size, code, price in SIZES)}</VARIANTS></SHOPITEM><SHOPITEM id="2">
        <NAME>Stone mug</NAME><CATEGORIES><CATEGORY id="4">Cups</CATEGORY></CATEGORIES><EAN>{MUG}</EAN>
        <PRICE_VAT>9</PRICE_VAT></SHOPITEM></SHOP>""",
    "heureka": "<SHOP>" + "".join(
        f"<SHOPITEM><ITEM_ID>{code[:3]}</ITEM_ID><PRODUCTNAME>{title}</PRODUCTNAME><PRICE_VAT>{price}</PRICE_VAT>"
        f"<EAN>{code}</EAN><CATEGORYTEXT>{kind}</CATEGORYTEXT><ITEMGROUP_ID>{group}</ITEMGROUP_ID><DELIVERY>"
        "<DELIVERY_ID>POST</DELIVERY_ID><DELIVERY_PRICE>2</DELIVERY_PRICE></DELIVERY></SHOPITEM>"
        for title, code, price, kind, group in [("Olive oil 1 l", LARGE, 14, "Pantry", "g"),
            ("Olive oil 250 ml", SMALL, "4,50", "Pantry", "g"), ("Stone mug", MUG, 9, "Cups", "")]) + "</SHOP>",
    "shopify bulk": "\n".join(map(json.dumps, [
        {"id": "p/1", "title": "Olive oil", "productType": "Pantry"},
        *({"id": f"v/{c}", "title": size, "barcode": c, "price": price, "__parentId": "p/1"} for size, c, price in SIZES),
        {"id": "p/2", "title": "Stone mug", "productType": "Cups"},
        {"id": "v/3", "title": "Default Title", "barcode": MUG, "price": 9, "__parentId": "p/2"},
    ])),
    "tiendanube csv": f"""Identificador de URL;Nombre;Categorías;Nombre de propiedad 1;Valor de propiedad 1;Precio;\
Precio promocional;Peso (kg);Stock;SKU;Código de barras;Título para SEO;Costo
oil;Olive oil;Pantry;Tamaño;1 l;14.00;;1;3;A;{LARGE};Compra;2\noil;;;Tamaño;250 ml;6.00;4.50;0.3;3;B;{SMALL};;1
mug;Stone mug;Cups;;;9.00;;0.4;1;C;{MUG};;1""",
    "lightspeed": f"""id,handle,sku,name,product_category,variant_option_one_name,variant_option_one_value,\
supply_price,retail_price,tax_name,supplier_name
u1,oil,{LARGE},Olive oil,Pantry,Size,1 l,2,14,VAT,Oils\nu2,oil,{SMALL},Olive oil,Pantry,Size,250 ml,1,4.5,VAT,Oils
u3,mug,{MUG},Stone mug,Cups,,,1,9,VAT,Pots""",
    "odoo": f"""Internal Reference,Name,Variant Values,Sales Price,Cost,Product Category,Barcode,Quantity On Hand
A,Olive oil,1 l,14,2,Pantry,{LARGE},3\nB,Olive oil,250 ml,4.5,1,Pantry,{SMALL},3\nC,Stone mug,,9,1,Cups,{MUG},0""",
    "vtex sheet": f"""_SkuId (Not changeable),_SkuName,_SkuEan,_ProductId (Not changeable),_ProductName (Required),\
_CategoryName,_Price\n11,1 l,{LARGE},1,Olive oil,Pantry,14\n12,250 ml,{SMALL},1,Olive oil,Pantry,4.5
13,Stone mug,{MUG},2,Stone mug,Cups,9""",
    "shopware": f"""id;parent_id;product_number;name;price_net;price_gross;categories;ean;optionIds
a;;SW1;Olive oil;11;14;Pantry;;\nb;a;SW1.1;;;;;{LARGE};1 l\nc;a;SW1.2;;4;4.5;;{SMALL};250 ml
d;;SW2;Stone mug;7;9;Cups;{MUG};""",
    "greek woocommerce": f"""Κωδ,Τύπος,ΚΠ,GTIN,Είδος,Έναρξη,Λήξη,Απόθεμα,Τιμή προσφοράς,Κανονική τιμή,Ομάδες,Γονικό
1,variable,o,,Olive oil,,,,,,Pantry,\n2,variation,,{LARGE},Olive oil - 1 l,1 Jan 2020,43862,3,5,14,,o
3,variation,,{SMALL},Olive oil - 250 ml,,,4,"4,5",6,,id:1\n4,simple,m,{MUG},Stone mug,2201-01-01,,1,2,9,Cups,""",
}  # fmt: skip

ROWS = [("Olive oil 1 l", "Pantry", LARGE, 14), ("Stone mug", "Cups", MUG, 9)]


def each(template):
    return "".join(
        template.format(n=n, t=t, c=c, e=e, p=p, half=p / 2) for n, (t, c, e, p) in enumerate(ROWS, 101)
    )


PLAIN = {
    "bmecat": "<BMECAT><HEADER><CATALOG><CATALOG_NAME>All</CATALOG_NAME></CATALOG><SUPPLIER><SUPPLIER_NAME>Us"
    "</SUPPLIER_NAME></SUPPLIER></HEADER><T_NEW_CATALOG>" + each(
        "<ARTICLE><SUPPLIER_AID>{n}</SUPPLIER_AID><ARTICLE_DETAILS><DESCRIPTION_SHORT>{t}</DESCRIPTION_SHORT>"
        "<DESCRIPTION_LONG>Good</DESCRIPTION_LONG><EAN>{e}</EAN><MANUFACTURER_NAME>Norra</MANUFACTURER_NAME>"
        "</ARTICLE_DETAILS><ARTICLE_FEATURES><FEATURE><FNAME>Warengruppe</FNAME><FVALUE>{c}</FVALUE></FEATURE>"
        "</ARTICLE_FEATURES><ARTICLE_ORDER_DETAILS><PRICE_QUANTITY>1</PRICE_QUANTITY></ARTICLE_ORDER_DETAILS>"
        '<ARTICLE_PRICE_DETAILS><ARTICLE_PRICE price_type="net_list"><PRICE_AMOUNT>{p}</PRICE_AMOUNT><TAX>0.19</TAX>'
        "<PRICE_CURRENCY>EUR</PRICE_CURRENCY></ARTICLE_PRICE></ARTICLE_PRICE_DETAILS></ARTICLE>"
    ) + "</T_NEW_CATALOG></BMECAT>",
    "ceneo": '<offers><group name="other">' + each(
        '<o id="{n}" url="u" price="{p}" avail="1"><cat>{c}</cat><name>{t}</name><imgs><main url="https://a.example/a.jpg"/>'
        '<i url="b"/></imgs><attrs><a name="Producent">Norra</a><a name="EAN">{e}</a></attrs></o>') + "</group></offers>",
    "allegro": '{"offers": [' + each(
        '{{"id": "{n}", "name": "{t}", "category": {{"id": "7", "name": "{c}"}}, "delivery": {{"price": {{"amount": "3"}}}},'
        '"sellingMode": {{"price": {{"amount": "{p}.00", "currency": "PLN"}}}}, "seller": {{"name": "Us"}},'
        '"parameters": [{{"id": "1", "name": "EAN (GTIN)", "values": ["{e}"]}}]}},')[:-1] + "]}",
    "products within categories": "<shop><name>Us</name>" + each(
        '<category name="{c}"><description>All</description><product><sku>{n}</sku><name>{t}</name><kod>{e}</kod>'
        '<price currency="EUR">{p}</price><description><p>Very <b>good</b></p></description></product></category>'
    ) + "</shop>",
    "prestashop service": "<prestashop><products>" + each(
        '<product><id>{n}</id><ean13>{e}</ean13><price>{p}.000000</price><wholesale_price>1</wholesale_price><name>'
        '<language id="1">{t}</language><language id="2">Autre</language></name><category>{c}</category></product>'
    ) + "</products></prestashop>",
    "magento service": '{"items": [' + each(
        '{{"id": {n}, "sku": "s{n}", "name": "{t}", "price": {p}, "custom_attributes": [{{"attribute_code": "category",'
        '"value": "{c}"}}, {{"attribute_code": "ean", "value": "{e}"}}]}},')[:-1] + '], "total_count": 2}',
    "woocommerce store": "[" + each(
        '{{"id": {n}, "name": "{t}", "global_unique_id": "{e}", "categories": [{{"id": 1, "name": "{c}"}}], "prices":'
        '{{"price": "{p}00", "regular_price": "2000", "currency_code": "EUR", "currency_minor_unit": 2}}}},')[:-1] + "]",
    "json api": '{"data": [' + each('{{"id": "{n}", "type": "product", "attributes": {{"name": "{t}", "price": {p},'
        '"category": "{c}", "barcode": "{e}"}}}},')[:-1] + "]}",
    "database dump": "<resultset>" + each('<row><field name="name">{t}</field><field name="category">{c}</field>'
        '<field name="x">{e}</field><field name="price">{p}</field></row>') + "</resultset>",
    "keyed by category": "{" + each('"{c}": [{{"name": "{t}", "ean": "{e}", "price": {p}}}],')[:-1] + "}",
    "commerceml offers": "<Инфо><Пакет><Ид>x</Ид><Наименование>Всё</Наименование><Предложения>" + each(
        "<Предложение><Ид>{n}</Ид><Наименование>{t}</Наименование><Штрихкод>{e}</Штрихкод><Раздел>{c}</Раздел><Цены><Цена>"
        "<ИдТипаЦены>p</ИдТипаЦены><ЦенаЗаЕдиницу>{p}</ЦенаЗаЕдиницу><Коэффициент>1</Коэффициент></Цена></Цены></Предложение>"
    ) + "</Предложения></Пакет></Инфо>",
    "numbered elements": "<root>" + each("<item{n}><name>{t}</name><category>{c}</category><ean>{e}</ean>"
        "<price>{p}</price></item{n}>") + "</root>",
    "keyed by id": '{"data": {"products": {' + each('"p{n}x": {{"name": "{t}", "category": "{c}", "ean": "{e}", "price": {p}}},')[:-1] + "}}}",
    "scale of prices": "Name,Category,EAN,Price,\n,,,1+,10+\n" + each("{t},{c},{e},{p},{half}\n"),
    "opencart": "product_id,name(en-gb),categories,ean,quantity,model,price,points,meta_title(en-gb)\n"
    + each("{n},{t},{c},{e},50,M{n},{p}.0000,0,Buy\n"),
    "hungarian": "Cikkszám;Termék neve;Kategória;Vonalkód;Nettó ár;Bruttó ár\n" + each("{n};{t};{c};{e};{half};{p}\n"),
    "finnish": "Tuotenumero;Tuotteen nimi;Tuoteryhmä;Viivakoodi;Myyntihinta\n" + each("{n};{t};{c};{e};{p},00\n"),
    "german supplier": "Art.-Nr.;Kurztext;Warengruppe;EAN-Nummer;EK netto;VK-Preis;Versandkosten\n"
    + each("{n};{t};{c};{e};{half};{p};4,90\n"),
    "english supplier": "Code,Description,Product Group,Bar code,Trade price,RRP\n" + each("A{n},{t},{c},{e},{half},{p}\n"),
    "portuguese": "Código;Descrição;Grupo;Cód. barras;Preço de custo;Preço de venda\n" + each("{n};{t};{c};{e};{half};{p}\n"),
    "russian": "Код;Наименование товара;Раздел;ШК;Цена опт, руб.;Цена розн., руб.\n" + each("{n};{t};{c};{e};{half};{p}\n"),
    "turkish": "Stok Kodu;Ürün İsmi;Kategori;Barkod;Alış Fiyatı;Satış Fiyatı\n" + each("{n};{t};{c};{e};{half};{p}\n"),
    "no known word": "Tunnus;Kaup;Kategooria;Vöötkood;Summa\n" + each("{n};{t};{c};{e};{p} €\n"),
    "tax by its ratio": "id;name;category;ean;Preis A;Preis B\n1;Olive oil 1 l;Pantry;" f"{LARGE};11,76;14\n"
    f"2;Stone mug;Cups;{MUG};7,56;9\n",
    "sections": f"Spring list,,,\nNo,Item,EAN,Price\nPantry,,,\n1,Olive oil 1 l,{LARGE},14\nCups,,,\n2,Stone mug,{MUG},9\n",
    "two header rows": "Name,Category,EAN,Price,\n,,,Wholesale,Retail\n" + each("{t},{c},{e},{half},{p}\n"),
    "group above the header": ",,,Preis,\nName,Kategorie,EAN,netto,brutto\n" + each("{t},{c},{e},{half},{p}\n"),
}  # fmt: skip


def facts(catalog):
    products = catalog.products.assign(gtin=role_text(catalog.products, catalog.columns, "gtin"))
    return list(products[["title", "category", "gtin", "price"]].itertuples(index=False, name=None))


@pytest.mark.parametrize("system", WITH_VARIANTS)
def test_variants_fold_and_are_kept(read, system):
    content = WITH_VARIANTS[system]
    catalog = read(content if isinstance(content, str) else json.dumps(content), "export.txt")
    assert facts(catalog) == [("Olive oil", "Pantry", f"{LARGE}, {SMALL}", 4.5), ROWS[1]]
    assert list(catalog.variants[["options", "gtin", "price"]].itertuples(index=False, name=None)) == SIZES


@pytest.mark.parametrize("system", PLAIN)
def test_the_columns_are_found(read, system):
    assert facts(read(PLAIN[system], "export.txt")) == ROWS


def test_a_workbooks_sheets_sections_and_merged_cells(read):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        for name, title in ("Home", "Stone mug"), ("Food", "Olive oil"):
            sheet = book.add_worksheet(name)
            sheet.merge_range("B2:B3", "Artikel")
            sheet.merge_range("C2:C3", "Marke")
            sheet.merge_range("D2:E2", "Preis")
            sheet.write_row("D3", ["ab 1", "ab 10"])
            sheet.merge_range("B4:E4", "New")
            sheet.merge_range("C5:C6", "Norra")
            for row, size in enumerate(["small", "large"], start=4):
                sheet.write(row, 1, f"{title} {size}")
                sheet.write_row(row, 3, [10 * row, 8 * row])
    products = read(buffer.getvalue(), "a.xlsx").products
    assert products[["category", "brand", "price"]].values.tolist() == [
        [f"{name} > New", "Norra", price] for name in ("Home", "Food") for price in (40, 50)
    ]


def test_the_price_of_a_litre_is_known_by_its_values(read):
    text = "name,Preis 1,Preis 2\nOil 250 ml,18.00,4.50\nSoap 400 g,5.00,2.00\nRice 2 kg,4.00,8.00\n"
    assert read(text).products["price"].tolist() == [4.5, 2, 8]


def test_the_order_in_dates_holds_for_the_whole_column(read):
    text = "name,price,sale price,Sale from,Sale until\nMug,9,5,01/02/2001,25/02/2001\nCap,9,6,01/02/2001,03/04/2201\n"
    assert read(text).products["price"].tolist() == [9, 6]


def test_dates_that_leave_todays_price_open_are_asked_about(read, monkeypatch):
    monkeypatch.setattr(
        "prodsim_core.catalog.cells.offers._today", lambda: pd.Timestamp("2030-06-15", tz="UTC")
    )
    text = "name,price,sale price,Sale until\nMug,9,5,02/11/2030\n"
    with pytest.raises(ColumnChoiceNeeded, match="02/11/2030"):
        read(text)
    assert [read(text, dates=order).products["price"][0] for order in ("day-first", "month-first")] == [5, 9]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,price,x\nMug,0,5\nCap,0,7\nHat,0,9\n", r"Every price in 'price' is 0.*'x' \(such as 5\)"),
        ("name,Betrag\nMug,5.99\nCap,17.50\n", r"money in 'Betrag' \(such as 5.99\)"),
        ("name,\nMug,120\nCap,90\nHat,150\n", "money in 'Unnamed: 1'"),
        ("name,Preis Nord,Preis Süd\nMug,5,9\nCap,7,4\n", "More than one column could be the price"),
        ("id,name,text\n1,Mug,a\n" + "".join(f"{n},,b\n" for n in range(2, 14)), "Most rows have no title"),
    ],
)
def test_an_implausible_result_or_a_toss_up_stops(read, text, cause):
    with pytest.raises(ColumnChoiceNeeded, match=cause):
        read(text)


def test_one_product_beside_many_priced_things_stops(read):
    bundles = [{"name": f"Set {number}", "price": 5} for number in range(30)]
    with pytest.raises(ProdsimError, match="the 30 of 'bundles'"):
        read(json.dumps({"name": "Our shop", "bundles": bundles}), "a.json")


def test_a_zip_says_that_its_pictures_are_not_there_and_lets_one_choose_a_table(read):
    packed = zipped({"a.csv": "title\nCap\n", "b.csv": "title,image\nMug,mug.jpg\n", "other.jpg": "x"})
    assert "None of the pictures that the file names" in read(packed, "a.zip", table="b.csv").notes[-1]
    assert "None of the zip's 1 pictures is used" in read(packed, "a.zip", table="a.csv").notes[-1]


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Name it with --column id=HEADER, or none with --column id=, or use --remove-missing.",
         "Name it with “Id” under Check the columns, or none with an empty “Id”, or use “Remove the products that the file lacks”."),
        ("Choose with --column decimal=,", "Choose with “Decimal mark” under Check the columns"),
        ("Give them with --ids.", "Give them with “Ids, typed queries and distance”."),
    ],
)  # fmt: skip
def test_on_a_page_a_message_names_the_control(message, shown):
    assert for_page(message) == shown and plain(ProdsimError(message)) == plain(shown)


def test_ratings_categories_and_sellers_are_not_taken_for_more(read):
    catalog = read(
        "name,rating,group_id,seller name\nBlue mug,4.50,1,Us\nOak desk,3.90,1,Us\nRed cap,4.00,1,Us\n"
    )
    assert len(catalog.products) == 3 and catalog.columns == {"title": "name"}


def test_many_products_are_read_as_a_few_are(read):
    groups = "".join(f'<category id="{n}">Kind {n}</category>' for n in range(300))
    offers = "".join(
        f'<offer id="{n}"><name>Mug {n}</name><price>5</price><categoryId>{n % 300}</categoryId>'
        f'<param name="Size">S</param><param name="Colour">Red</param></offer>'
        for n in range(1_300)
    )
    products = read(
        f"<c><shop><categories>{groups}</categories><offers>{offers}</offers></shop></c>", "a.xml"
    ).products
    assert products["category"].tolist() == [f"Kind {n % 300}" for n in range(1_300)]
