- question: Which drivers won the most races in 2021?
  sql: SELECT name, count(*) AS wins FROM results WHERE season = 2021 AND position = 1 GROUP BY 1 ORDER BY 2 DESC
  columns: [name, wins]
  rows: [[Max Verstappen, 10], [Lewis Hamilton, 8], [Sergio Pérez, 1], [Esteban Ocon, 1], [Daniel Ricciardo, 1], [Valtteri Bottas, 1]]
  stored: [Fernando Alonso, Ferrari, Monaco]
  right:
    - Max Verstappen won the most races in 2021, with 10 wins, followed by Lewis Hamilton with 8.
    - Verstappen led with ten victories; Hamilton came second with eight.
    - Four drivers are tied on one win each.
    - Six drivers won at least one race in 2021.
    - Hamilton finished 2nd with 8 wins, and Perez shares 3rd place.
    - "Victories were concentrated at the top: Verstappen took 10 and Hamilton 8."
    - Trailing them, Pérez, Ocon, Ricciardo and Bottas won 1 race apiece.
    - Wins ranged from 1 to 10.
    - Two drivers stand out, Verstappen (10) and Hamilton (8).
    - Honours went to Max Verstappen, the only F1 driver with 10 wins.
  wrong:
    - Max Verstappen won 11 races in 2021.
    - Fernando Alonso won 10 races.
    - Schumacher won 10 races in 2021.
    - Verstappen won 10 races, ahead of Vettel with 8.
    - Seven drivers won a race.
    - Five drivers are tied on one win each.
    - Ferrari took the most wins.
    - Lewis Norris won 8 races.
    - Hamilton finished 9th.

- question: Wie hoch war der Umsatz je Stadt im Jahr 2025?
  sql: SELECT city, sum(total) AS revenue, count(*) AS orders FROM orders WHERE year = 2025 GROUP BY 1 ORDER BY 2 DESC
  columns: [city, revenue, orders]
  rows: [[Berlin, 1234567.89, 1520], [Hamburg, 45210.5, 312], [Köln, 1234.56, 47]]
  stored: [München, Bremen]
  right:
    - Berlin erzielte mit 1.234.567,89 € den höchsten Umsatz.
    - Köln kam auf 1.234,56 Euro bei 47 Bestellungen.
    - An der Spitze liegt Berlin mit rund 1,2 Millionen Euro aus 1.520 Aufträgen.
    - Hamburg folgt auf Platz 2 mit 45.210,50 €.
    - Die Erlöse in Berlin betrugen 1,23 Mio. €, das Schlusslicht ist Köln.
    - Insgesamt gibt es Verkäufe in 3 Städten.
    - Hamburg erreichte etwa 45.000 Euro Gesamtumsatz.
    - Spitzenreiter ist Berlin, mit großem Abstand vor Hamburg und Köln.
    - Berlin kam auf CHF 1'234'567.89.
  wrong:
    - Berlin erzielte 1.334.567,89 €.
    - Köln kam auf 1.234,65 Euro.
    - München liegt mit 1.520 Bestellungen vorn.
    - Den höchsten Umsatz hatte Stuttgart mit 1.234.567,89 €.
    - Berlin erzielte 1,2 Milliarden Euro.
    - Hamburg hatte 321 Bestellungen.
    - Köln kam auf 123.456 Euro.

- question: Quel est le chiffre d'affaires par ville ?
  sql: SELECT city, sum(total) AS revenue, sum(total) / sum(sum(total)) OVER () AS share FROM orders GROUP BY 1
  columns: [city, revenue, share]
  rows: [[Paris, 2456789.1, 0.8734], [Lyon, 354880.25, 0.1262], [Évry, 1234.56, 0.0004]]
  stored: [Marseille]
  right:
    - Paris arrive en tête avec 2 456 789,10 €.
    - "Évry ferme la marche avec 1\u202f234,56\u00a0€."
    - Paris représente 87,3 % du total, contre 12,6 % pour Lyon.
    - Les ventes atteignent 2,46 millions d'euros à Paris.
    - Lyon occupe la 2e place, avec environ 355 000 €.
    - Trois villes figurent dans le résultat. Paris pèse 87 pour cent des ventes.
    - "Voici le classement : Paris, Lyon, puis Évry."
  wrong:
    - Paris arrive en tête avec 2 465 789,10 €.
    - Paris représente 78,3 % du total.
    - Marseille arrive en tête.
    - La première ville est Toulouse, avec 2 456 789,10 €.
    - Paris devance Lyon et Épinal.

- question: ¿Cuántos clientes hay por país y cuánto gastan?
  sql: SELECT country, count(*) AS customers, sum(spent) AS spent FROM customers GROUP BY 1
  columns: [country, customers, spent]
  rows: [[México, 12480, 12034000.4], [Chile, 930, 88410.75]]
  stored: [Perú]
  right:
    - México tiene 12.480 clientes, que gastaron unos 12 millones.
    - Los clientes de Chile gastaron 88.410,75 USD.
    - Destaca México, con 12 480 clientes frente a 930 en Chile.
    - O México lidera com 12,03 milhões em compras; o Chile soma 88,4 mil.
    - Il Chile conta 930 clienti, per una spesa di 88.410,75 €.
    - Klanten in Chile gaven samen € 88.410,75 uit.
  wrong:
    - México tiene 12.840 clientes.
    - Perú tiene 930 clientes.
    - Los clientes de Chile gastaron 88,4 millones.

- question: 各城市的销售额是多少？
  sql: SELECT city, sum(total) AS sales, max(day) AS latest FROM orders GROUP BY 1
  columns: [city, sales, latest]
  rows: [[上海, 1250000, 2025-03-14], [Москва, 48200.5, 2025-02-07]]
  stored: [Казань]
  right:
    - 上海的销售额最高，为125万元。
    - 上海的销售额为1,250,000元，最近一笔订单在2025年3月14日。
    - 上海の売上は1250000円でした。
    - Продажи в Москве составили 48 200,50 руб.
    - Москва принесла 48,2 тыс. рублей.
  wrong:
    - 上海的销售额为152万元。
    - 上海の売上は1350000円でした。
    - Казань принесла 48 200,50 руб.

- question: When was the first order, and when the latest?
  sql: SELECT min(ordered_at) AS first_order, max(ordered_at) AS last_order FROM orders
  columns: [first_order, last_order]
  rows: [[2024-01-09 08:05:00, 2025-08-23 14:30:00]]
  right:
    - The first order was placed on January 9, 2024, and the latest on August 23, 2025.
    - Orders run from 9 Jan 2024 to 23 Aug 2025.
    - The latest came in on Saturday, August 23rd, at 2:30 PM.
    - Ordering began on 01/09/2024 at 8:05 AM UTC.
    - Die erste Bestellung kam am 09.01.2024, die letzte am 23. August 2025 um 14:30 Uhr.
    - Activity spans Q1 2024 to Q3 2025.
    - The latest order falls in the 3rd quarter of 2025.
    - The most recent is dated 2025-08-23, and the earliest 2024-01-09.
    - La dernière commande date du 23/08/2025 à 14h30.
    - Records cover 2024-2025, ending in Sept. at the latest.
  wrong:
    - The first order was placed on January 19, 2024.
    - The latest order was on August 23, 2026.
    - The latest is dated 2025-08-27.
    - Die letzte Bestellung kam am 24.08.2025.

- question: How long do tickets take?
  sql: SELECT team, avg(wait) AS avg_wait_seconds, avg(closed - opened) AS time_to_close FROM tickets GROUP BY 1
  columns: [team, avg_wait_seconds, time_to_close]
  rows: [[Billing, 5400, {hours: 52.5}], [Support, 754, {hours: 18}]]
  stored: [Sales]
  right:
    - Billing tickets wait 5,400 seconds on average, or 90 minutes.
    - Billing waits 1.5 hours, while Support waits about 12.6 minutes.
    - Support answers in 12 minutes and 34 seconds.
    - Billing takes 2 days, 4 hours and 30 minutes to close a ticket.
    - Closing takes 52.5 hours in Billing and 18 hours in Support.
    - Billing needs roughly 2.2 days, with a wait of 1h 30m.
    - Waits are shortest in Support, at 12:34.
  wrong:
    - Billing tickets wait 95 minutes.
    - Support closes a ticket in 16 hours.
    - Sales waits 754 seconds.
    - Marketing waits 754 seconds.

- question: How did revenue change by month?
  sql: SELECT month, revenue, growth, margin_pct FROM monthly WHERE month >= '2025-04-01' ORDER BY month
  columns: [month, revenue, growth, margin_pct]
  rows: [["2025-04", 152340.75, null, 31.26], ["2025-05", 171020.1, 0.1226, 29.8], ["2025-06", 160115.0, -0.0638, 33.0]]
  right:
    - Revenue rose from $152,340.75 in April to $171,020.10 in May.
    - Sales climbed 12.3% in May, then slipped 6.4% in June.
    - June's growth was -6.38%, on revenue of US$160,115.
    - Takings peaked in May at about $171K.
    - Margins stayed between 29.8% and 33%.
    - Profitability was best in June, at 33 percent.
    - MoM growth was 12.26 per cent in May.
    - Turnover was GBP 0.15m in April.
    - Across the three months, revenue never fell below 150,000 or so.
    - Revenue reached ₹1,71,020.10 in May.
    - "Bottom line: Earnings dipped in June (−6.4%)."
    - Margins were 29.8–33.0% throughout Q2.
  wrong:
    - Revenue rose to $117,020.10 in May.
    - Sales climbed 13.3% in May.
    - May's growth was -12.3%.
    - Revenue peaked at $171 million.
    - Revenue totalled $483,475.85.
    - Revenue peaked at about $190,000.
    - Revenue rose in May, thanks to Amazon.

- question: Which products are low on stock?
  sql: SELECT name, category, country, stock, price_cents FROM products WHERE stock < 25 ORDER BY stock
  columns: [name, category, country, stock, price_cents]
  rows:
    - [Chef Knife, Kitchen, Japan, 0, 8999]
    - [Tea Kettle, Kitchen, Italy, 0, 3450]
    - [Cast Iron Pan, Kitchen, Canada, 0, 4200]
    - [USB-C Hub, Electronics, Japan, 14, 2599]
    - [Trail Tent 2P, Outdoors, Canada, 22, 19900]
  stored: [Clothing, Other, New, Coffee Grinder, Australia]
  right:
    - Five products are low on stock, and three of them are sold out.
    - The Chef Knife costs $89.99 and is out of stock.
    - Kitchen accounts for 3 of the 5 products.
    - Twenty-two units of the Trail Tent 2P remain.
    - Restocking is most urgent for the Chef Knife, the Tea Kettle and the Cast Iron Pan.
    - The Japanese USB-C Hub has 14 units left; no other SKU from Electronics is low, and none is new.
    - Shortages affect 3 categories.
    - "1. Chef Knife: 0\n2. Tea Kettle: 0\n3. Cast Iron Pan: 0"
    - Unfortunately, chef knives and tea kettles are gone.
  wrong:
    - The Chef Knife costs $98.99.
    - The Coffee Grinder is sold out.
    - Clothing accounts for 3 of the products.
    - Twenty-three units of the Trail Tent 2P remain.
    - The Bread Knife is sold out.
    - The Tea Kettle comes from Australia.

- question: How many orders are there?
  sql: SELECT count(*) FROM orders
  columns: [count]
  rows: [[1523]]
  stored: [Ada Brook, Paris]
  right:
    - There are 1,523 orders.
    - Customers have placed 1523 orders to date.
    - Roughly 1,500 orders exist.
    - Purchases number 1.5k in all.
    - Es gibt insgesamt 1.523 Bestellungen in der Datenbank.
    - Here is the answer.
  wrong:
    - There are 1,532 orders.
    - There are 1,500 orders.
    - There are twelve.
    - All 1,523 are from Narnia.
    - Ada Brook placed 1,523.
    - Paris has 1,523 orders.

- question: Which country buys the most?
  sql: SELECT country FROM orders GROUP BY 1 ORDER BY count(*) DESC LIMIT 1
  columns: [country]
  rows: [[Austria]]
  right:
    - Demand is strongest in Austria.
    - Austrian customers buy the most.
  wrong:
    - Australia buys the most.
    - "Top country: Narnia."
    - The USA buys the most.

- question: List the orders
  sql: SELECT id, status FROM orders
  columns: [id, status]
  rows: [[101, paid], [102, paid], [103, open]]
  truncated: true
  right:
    - There are more than 3 orders, and the first 3 are shown.
  wrong:
    - There are 3 orders.
    - There are 2 paid orders.

- question: Who are our top 3 customers by spend?
  sql: SELECT full_name, city, sum(total) AS spent, count(*) AS n FROM c JOIN o USING (id) GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 3
  columns: [full_name, city, spent, n]
  rows: [[Mei Kowalski, Recife, 7237.5, 21], [Ben Dunn, São Paulo, 6980.0, 17], ["Aoife O'Neill", Cork, 6104.25, 17]]
  stored: [Ada Brook, Oslo]
  right:
    - Mei Kowalski of Recife is your top customer, having spent $7,237.50 over 21 orders.
    - Rounding out the top three is Aoife O'Neill, at 6,104.25.
    - Dunn and O'Neill each placed 17 orders.
    - Spending among them runs from 6,104.25 to 7,237.50.
    - Runner-up Ben Dunn spent just under 7,000.
    - "Your biggest spenders are Mei Kowalski ($7.2k), Ben Dunn ($7.0k) and Aoife O'Neill ($6.1k)."
    - Ms. Kowalski leads. Close behind is Ben Dunn of Sao Paulo.
    - Each spent more than 6,000.
    - Kowalski's 21 orders put her at No. 1.
  right_but_lost:
    - Two of the three live in Brazil.
  wrong:
    - Mei Kowalski spent $7,327.50.
    - Mei Tanaka spent $7,237.50.
    - Ben Dunn of Oslo placed 17 orders.
    - Smith spent 6,980.
    - Ben Dunn placed 18 orders.
    - Tanaka is the top customer.

- question: Welche Kategorie hat die höchste Retourenquote?
  sql: SELECT category, avg(returned) AS rate, count(*) AS items FROM items GROUP BY 1 ORDER BY 2 DESC
  columns: [category, rate, items]
  rows: [[Clothing, 0.1842, 2310], [Electronics, 0.075, 1200], [Kitchen, 0.075, 880]]
  right:
    - Die Kategorie Clothing hat mit 18,4 % die höchste Quote.
    - Electronics und Kitchen liegen mit jeweils 7,5 Prozent gleichauf.
    - Von 2.310 Artikeln in Clothing gingen 18,42 % zurück.
    - Am Ende der Liste steht Kitchen mit 880 Positionen.
  right_but_lost:
    - Bekleidung hat mit 18,4 % die höchste Retourenquote.
  wrong:
    - Clothing hat mit 14,8 % die höchste Quote.
    - Toys hat mit 18,4 % die höchste Quote.
    - Von 2.130 Artikeln in Clothing gingen 18,42 % zurück.

- question: What is the average delivery time and order value?
  sql: SELECT avg(days) AS avg_days, avg(total) AS avg_value, median(total) AS median_value FROM orders
  columns: [avg_days, avg_value, median_value]
  rows: [[3.4167, 119.1812, 84.5]]
  right:
    - Deliveries take 3.4 days on average, and the average order value (AOV) is €119.18.
    - Shipping takes about 82 hours. Half of all orders are under 84.50.
    - Typically, parcels arrive in 3 days and 10 hours.
    - Średni czas dostawy to 3,42 dnia, a średnia wartość zamówienia to 119,18 zł.
    - 평균 배송 기간은 3.4일이고 평균 주문 금액은 119.18입니다.
    - Ortalama teslimat süresi 3,4 gün.
  wrong:
    - Deliveries take 4.3 days on average.
    - Deliveries by Hermes take 3.4 days.
    - 평균 배송 기간은 5.4일입니다.
  wrong_but_kept:
    - Hermes takes 3.4 days.
