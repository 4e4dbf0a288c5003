"""What shops call their columns, in the main languages."""

import re
import unicodedata

from prodsim_core.catalog.currencies import CODES

_ASIDE = re.compile(
    rf"(?<=\S)\s*[(\[][^()\[\]]*[)\]]|^g:|(?<=\w)[ _](?:in[ _])?(?:{'|'.join(CODES).lower()})$"
)


def header_key(header: str) -> str:
    """Equal for "Product Name", "product_name" and "g:productName", and for "Price" and "Price (EUR)"."""
    plain = _ASIDE.sub("", unicodedata.normalize("NFKD", header.strip()).casefold())
    return "".join(filter(str.isalnum, plain))


def _keys(names: str) -> tuple[str, ...]:
    return tuple(header_key(name) for name in names.split())


# For each role, groups of names with the likeliest group first.
NAMES: dict[str, tuple[tuple[str, ...], ...]] = {
    "id": (
        _keys(
            "id product_id item_id listing_id train_id test_id uniq_id unique_id offer_id article_id id_produk"
        ),
        _keys(
            "sku product_sku item_sku seller_sku asin product_code item_code item_number item_no article_number "
            "product_number artikelnummer artikelnr art_nr référence referencia código codice kode артикул "
            "kode_produk mã_sản_phẩm 商品编号 商品id 商品コード 商品番号 상품코드"
        ),
    ),
    "title": (
        _keys(
            "title name product_title product_name item_title item_name listing_title article_name display_name "
            "product_display_name structured_title post_title titel produktname produkttitel artikelname bezeichnung "
            "artikelbezeichnung produktbezeichnung titre nom nom_du_produit nom_produit désignation libellé título "
            "nombre nombre_del_producto nombre_producto nome nome_do_produto nome_prodotto titolo naam productnaam "
            "namn produktnamn navn nimi nazwa nazwa_produktu tytuł název ürün_adı başlık nama nama_produk "
            "nama_barang judul tên tên_sản_phẩm название наименование название_товара назва 名称 商品名称 商品名稱 "
            "产品名称 标题 商品标题 商品名 タイトル 名前 상품명 제품명 "
            "ชื่อ ชื่อสินค้า الاسم اسم اسم_المنتج العنوان नाम शीर्षक उत्पाद_का_नाम"
        ),
        _keys(
            "product item article produkt artikel produit producto produto prodotto produk ürün товар 商品"
        ),
    ),
    "description": (
        _keys(
            "description product_description item_description long_description body_html desc beschreibung "
            "produktbeschreibung artikelbeschreibung descripción descrição descrizione beschrijving omschrijving "
            "beskrivning beskrivelse kuvaus opis popis açıklama deskripsi keterangan mô_tả описание опис 描述 商品描述 "
            "説明 商品説明 설명 상품설명 รายละเอียด الوصف विवरण"
        ),
        _keys("short_description kurzbeschreibung summary details about_product about body post_content"),
    ),
    "brand": (
        _keys(
            "brand brand_name product_brand brands marke marque marca merk märke varumärke mærke merkki marka "
            "značka merek thương_hiệu бренд марка 品牌 ブランド 브랜드 แบรนด์ ยี่ห้อ العلامة_التجارية الماركة ब्रांड"
        ),
        _keys(
            "manufacturer manufacturer_name vendor maker make hersteller fabricant fabricante produttore "
            "producent tillverkare производитель メーカー 제조사"
        ),
    ),
    "category": (
        _keys(
            "category category_path category_name categories product_category category_tree product_category_tree "
            "breadcrumb breadcrumbs category_text full_category category_hierarchy kategoriepfad "
            "categorieën kategorier kategorie kategorien warengruppe catégorie catégories categoría categorías "
            "kategori kategoria danh_mục категория категорія 分类 分類 类别 类目 カテゴリ カテゴリー 카테고리 "
            "หมวดหมู่ الفئة التصنيف श्रेणी"
        ),
        _keys("product_type taxonomy google_product_category"),
    ),
    "price": (
        _keys(
            "price standard_price product_price item_price price_amount price_value variants_price offers_price preis "
            "verkaufspreis prix precio preço prezzo prijs pris hinta cena fiyat harga giá цена ціна 价格 價格 售价 "
            "価格 販売価格 가격 판매가 ราคา السعر سعر कीमत मूल्य"
        ),
        _keys(
            "sale_price selling_price discount_price discounted_price current_price final_price special_price "
            "offer_price sales_price angebotspreis sonderpreis prix_promo precio_oferta prezzo_scontato "
            "harga_diskon"
        ),
        _keys("regular_price actual_price retail_price list_price original_price base_price msrp mrp uvp"),
        _keys(
            "price_incl_tax price_incl_vat price_with_vat price_vat price_gross gross_price bruttopreis preis_brutto "
            "vk_brutto prix_ttc prix_de_vente pvp cena_brutto price_1 variant_price sku_price min_price price_min "
            "price_excl_tax price_excl_vat price_net net_price nettopreis vk_netto prix_ht cena_netto"
        ),
        # Beside any other price, this is the price of a litre or a kilo.
        _keys("unit_price"),
    ),
    "image": (
        _keys(
            "image image_url image_link image_src images image_urls main_image img img_url img_link picture "
            "image_1 main_image_url "
            "picture_url photo photo_url thumbnail bild bild_url imagen imagem immagine foto gambar afbeelding "
            "bilder imágenes imagens immagini afbeeldingen obrazki zdjęcie изображения изображение 图片 画像 이미지"
        ),
    ),
}
COLUMN_ROLES = tuple(NAMES)

PACK_COUNT_NAMES = _keys(
    "pack_count pack_quantity pack_qty units_per_pack pieces number_of_items item_package_quantity"
)
STOCK_OR_PACK_NAMES = _keys(
    "quantity qty menge quantité cantidad quantidade quantità hoeveelheid ilość количество"
)
UNIT_NAMES = _keys("unit uom unit_of_measure size_unit weight_unit einheit unité unidad jednostka")
ATTRIBUTE_NAMES = {
    "gtin": _keys(
        "gtin gtin13 gtin14 gtin12 gtin8 ean ean13 ean_code ean_upc upc_ean upc upc_code barcode barcodes "
        "eans variant_barcodes "
        "variant_barcode gtin_upc_ean_or_isbn jan jan_code isbn isbn13 strichcode code_barre code_barres "
        "código_de_barras codice_a_barre kod_ean barkod штрихкод 条形码 条码 janコード 바코드"
    ),
    "model": _keys(
        "mpn model_number model_no model_nr model_code manufacturer_part_number mfr_part_number part_number part_no "
        "hans item_model_number model herstellernummer herstellerartikelnummer modellnummer modell modèle "
        "référence_fabricant modelo modello kod_producenta vendor_code модель 型号 型番 모델명"
    ),
    "quantity": (
        *_keys(
            "net_quantity net_content net_contents pack_size package_size unit_size unit_pricing_measure "
            "net_weight net_volume inhalt füllmenge contenance contenido conteúdo inhoud 规格 净含量 内容量 용량"
        ),
        *STOCK_OR_PACK_NAMES,
        *_keys(
            "size volume capacity größe taille talla tamanho taglia maat rozmiar ukuran размер объем サイズ"
        ),
        *PACK_COUNT_NAMES,
        *_keys("weight weight_kg weight_g gewicht poids peso waga berat вес 重量"),
    ),
}
"""Roles whose columns keep their own headers in the clean table; the likeliest names first."""

# The columns of a category that is spread over several, top level first. The plain name sits between.
ABOVE_CATEGORY = _keys(
    "department root main_category master_category top_category parent_category root_category hauptkategorie "
    "kategori_utama"
)
BELOW_CATEGORY = _keys(
    "node sub_category subcategory_name unterkategorie sous_catégorie subcategoría sottocategoria sub_kategori "
    "podkategoria подкатегория sub_sub_category leaf leaf_category"
)
NUMBERED_CATEGORY = re.compile(
    r"(?:(?:sub|product)?(?:category|cat|kategori[ea]?|categori[ae])(?:level|lvl|l)?|level)(\d)|l(\d)category"
)

CURRENCY_NAMES = _keys(
    "currency currency_code currency_id price_currency währung devise moneda moeda valuta waluta mata_uang валюта"
)
SALE_START_NAMES = _keys(
    "date_sale_price_starts special_price_from_date special_from_date sale_start_date sale_start sale_from "
    "datum_an_dem_angebotspreis_beginnt date_de_début_de_promo día_en_que_empieza_el_precio_rebajado "
    "data_di_partenza_del_prezzo_in_saldo data_de_preço_promocional_começa_em startdatum_actieprijs"
)
SALE_END_NAMES = _keys(
    "date_sale_price_ends special_price_to_date special_to_date sale_end_date sale_end sale_to "
    "datum_an_dem_angebotspreis_endet date_de_fin_de_promo día_en_que_termina_el_precio_rebajado "
    "data_in_cui_termina_l_offerta data_de_preço_promocional_termina_em einddatum_actieprijs"
)
STATUS_NAMES = _keys(
    "status published active enabled visible product_visible is_visible product_online post_status veröffentlicht "
    "aktiv publié actif publicado pubblicato gepubliceerd opublikowano опубликован"
)
LOCALE_SUFFIX = re.compile(
    r"(?i)[-_. ](?:[a-z]{2}[-_][a-z]{2}(?:-\w+)?|en|de|fr|es|it|nl|pl|pt|sv|cs|tr|ru|ar|zh|ja|ko|th|vi)$"
    r"|-(?-i:[A-Z]{3})$"
)
"""As in "name-en_US-web", "title_de" and "price-EUR"."""
ROW_COUNTER = re.compile(r"unnamed\d+|x1?|1?|index|indexlevel0|row|rownumber")
CODE_LIKE = re.compile(r".*(?:sku|upc|ean|gtin|isbn|mpn|barcode|postcode|zipcode)\d*|model|id")
"""Keys of columns whose digits are a code, not an amount."""

KNOWN = frozenset(key for groups in NAMES.values() for group in groups for key in group).union(
    ABOVE_CATEGORY, BELOW_CATEGORY
)
