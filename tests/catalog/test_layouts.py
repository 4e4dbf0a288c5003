"""Shop systems' exports, and the choice among several likely columns."""

import pytest

from prodsim_core import Workspace
from prodsim_core.catalog.cells.prices import RatesNeeded
from prodsim_core.runtime.errors import ProdsimError

EXPORTS = {
    "magento": (
        "sku,store_view_code,attribute_set_code,product_type,categories,name,price,special_price,"
        "configurable_variations\n"
        'T,,Top,configurable,"Root/Wear,Root/Wear/Tees",Tee,,,"sku=T-L,size=L|sku=T-S,size=S"\n'
        "T-L,,Top,simple,,Tee L,22,,\nT-S,,Top,simple,,Tee S,25,20,\nT,fr,Top,configurable,,Maillot,1,,\n"
    ),
    "french woocommerce": (
        "ID,Type,UGS,Nom,Tarif promo,Tarif régulier,Catégories,Parent\n"
        'T,variable,t,Tee,,,"Soldes, Wear > Tees",\n2,variation,,Tee S,0,"20,00",,t\n'
    ),
    "scheduled sales": (
        "ID,Type,Name,Date sale price starts,Date sale price ends,Sale price,Regular price,Categories,Parent\n"
        "T,variable,Tee,,,,,Wear > Tees,\n2,variation,S,2001-01-01,2001-02-01,5,30,,id:T\n"
        "3,variation,M,2201-01-01,,6,30,,id:T\n4,variation,L,2001-01-01,2201-01-01,20,30,,id:T\n"
    ),
    "shopify": "Handle,Title,Type,Product Category,Variant Price\nT,Tee,Tops,Wear > Tees,20\n",
    "bigcommerce": (
        "Item Type,Product ID,Product Name,Price,Sale Price,Category\n"
        "Product,T,Tee,24,0.00,Sale;Wear/Tees\n  SKU,9,[S]Size=S,,,\n  Rule,3,,[FIXED]20.00,,\n"
    ),
    "wix": "handleId,fieldType,name,collection,price\nT,Product,Tee,Wear > Tees;Sale,20\nT,Variant,,,\n",
    "rakuten": "商品管理番号（商品URL）,商品名,カテゴリ,SKU管理番号,販売価格\n"
    "T,Tee,Wear > Tees,,\nT,,,s,20\nT,,,l,22\n",
    "prestashop": "Product ID;Name *;Categories (x,y,z...);Price tax excluded;Unit price\n"
    "T;Tee;Wear > Tees,Sale;20;2\n",
    "prestashop's list": "Product ID;Name;Reference;Category;Price (tax excl.);Price (tax incl.)\n"
    "T;Tee;r;Wear > Tees;16;20\n",
    "squarespace": "Product ID [Non Editable],Variant ID [Non Editable],Product Page,Title,Price,Sale Price,On Sale,"
    "Categories\nT,1,shop,Tee,25,5,No,Wear > Tees\n,2,,,25,20,Yes,\n",
    "shopware": "id;parent_id;product_number;name;price_net;price_gross;categories\n"
    "a1;;T;Tee;21;25;Wear > Tees|Sale\nb2;a1;T.1;;16;20;\n",
    "walmart": "SKU,ProductName,ProductId,ProductIdType,Category,Price\nT,Tee,012345678905,UPC,Wear > Tees,20\n",
    "idealo": "sku,title,categoryPath,price,basePrice,eans\nT,Tee,Wear > Tees,20.00,2.00,\n",
    "ebay": "Item number,Title,Start price,Current price,eBay category 1 name\nT,Tee,1,20,Wear > Tees\n",
    "amazon": "item-name,listing-id,seller-sku,product-id,price,category\nTee,L,T,B0,20,Wear > Tees\n",
    "languages": "sku;name-de_DE-web;category_de;price-EUR\nT;Tee;Wear > Tees;20\n",
    "open food facts": 'code,product_name,brands,categories,main_category,price\nT,Tee,A,"Wear, Tees",en:tees,20\n',
    "values decide": "id,title,category,breadcrumb,price,price_1\nT,Tee,Tees,Wear > Tees,see below,20\n",
    "a category's number": "id,title,category,category_name,unit_price,list_price\nT,Tee,17,Wear > Tees,2,20\n",
    "merchant": (
        "<rss><item><id>1</id><item_group_id>T</item_group_id><title>Tee</title><link>a</link><price>22</price>"
        "<availability>yes</availability><product_type>Wear &gt; Tees</product_type></item>"
        "<item><id>2</id><item_group_id>T</item_group_id><title>Tee S</title><price>20</price></item></rss>"
    ),
    "yandex": (
        '<yml_catalog><shop><name>S</name><categories><category id="1">Wear</category>'
        '<category id="2" parentId="1">Tees</category></categories><offers><offer id="T" type="vendor.model">'
        '<model>Tee</model><price>20</price><categoryId>2</categoryId><param name="Size">S</param></offer>'
        "</offers></shop></yml_catalog>"
    ),
    "heureka": (
        "<SHOP><SHOPITEM><ITEM_ID>T</ITEM_ID><PRODUCTNAME>Tee</PRODUCTNAME><PRODUCT>Tee, new</PRODUCT>"
        "<PRICE_VAT>20</PRICE_VAT><CATEGORYTEXT>Wear | Tees</CATEGORYTEXT></SHOPITEM></SHOP>"
    ),
    "ceneo": '<offers><o id="T" url="a" price="20" avail="1"><cat>Wear/Tees</cat><name>Tee</name></o></offers>',
}
MIXED = "id,title,price,ccy\n1,Mug,5,EUR\n2,Cap,10,USD\n3,Pen,,GBP\n"


@pytest.mark.parametrize("system", EXPORTS)
def test_each_export_gives_the_one_product(read, system):
    products = read(EXPORTS[system], "export.txt").products
    assert products[["id", "title", "category", "price"]].to_numpy().tolist() == [
        ["T", "Tee", "Wear > Tees", 20]
    ]


def test_the_choice_among_columns_is_explained(read):
    notes = " ".join(read(EXPORTS["values decide"]).notes)
    assert "'price_1' and not 'price'" in notes and "'breadcrumb' and not 'category'" in notes


def test_drafts_are_counted(read):
    catalog = read("title,Status\nMug,active\nCap,draft\nPen,archived\n")
    assert len(catalog.products) == 3 and "unpublished: 2" in " ".join(catalog.notes)


def test_rates_bring_currencies_to_one(read):
    with pytest.raises(RatesNeeded, match="--rate USD="):
        read(MIXED, currency="ccy")
    catalog = read(MIXED, currency="ccy", rates="usd=0.9")
    assert (catalog.currency, catalog.products["price"][:2].tolist()) == ("EUR", [5, 9])
    for wrong in ("USD", "USD=0", "pounds=2", "USD=-1"):
        with pytest.raises(ProdsimError, match="no rate"):
            read(MIXED, rates=wrong)


def test_an_update_follows_the_catalogs_rates(read, saved, tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    workspace.build(read(MIXED, currency="ccy", rates="USD=0.9"), methods="tfidf")
    workspace.update(saved("id,price,ccy\n2,20,USD\n", "later.csv"))
    assert workspace.current.products["price"][:2].tolist() == [5, 18]


def test_shopees_rows_of_instructions_are_no_products(read):
    catalog = read(
        "et_title_product_id,et_title_product_name,et_title_variation_id,et_title_variation_name,et_title_parent_sku,"
        "et_title_variation_sku,et_title_variation_price\nsales_info,x,,,,,\n"
        "Kode Produk,Nama Produk,Kode Variasi,Nama Variasi,SKU Induk,SKU,Harga\n,,,,,,Wajib\n"
        "71,Kaos,1,S,,a,20000\n71,Kaos,2,L,,b,25000\n"
    )
    assert catalog.products[["id", "title", "price"]].to_numpy().tolist() == [["71", "Kaos", 20_000]]


def test_pictures_and_categories_that_an_export_only_hints_at(read):
    wix = read("handleId,fieldType,name,productImageUrl\nT,Product,Tee,ab~mv2.jpg;cd~mv2.jpg\n").products
    assert wix["image"][0] == "https://static.wixstatic.com/media/ab~mv2.jpg"
    assert read("TITLE,PRICE,IMAGE1,IMAGE2\nTee,2,a.jpg,b.jpg\n").products["image"][0] == "a.jpg"
    big = read(
        "Item,ID,Name,Type,SKU,Categories,Image URL (Import)\nProduct,1,Tee,physical,t,12;15,\nImage,,,,,,a.png\n"
    )
    assert big.products[["category", "image"]].to_numpy().tolist() == [["Category 12", "a.png"]]
