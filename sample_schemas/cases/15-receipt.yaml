version: 1
name: A clean extraction
note: Only layout is blocked. This is what a healthy run looks like.
prompt: |-
  Extract the receipt as JSON with the keys business_name, location, date, sub_total and total.
  Blue Heron Cafe, 41 Mill Road, Portland. 2024-03-14. Latte 4.50, Bagel 3.25. Subtotal 7.75 Tax 0.62 Total 8.37
schema: ../receipt.json
