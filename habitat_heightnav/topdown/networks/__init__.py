"""The networks, in torch. Each maps a dict of `Card.inputs` to logits, (B, K, L, L).

For B samples of N views, `rgb` and `top` are (B, N, S, S, 3) uint8, `depth` is (B, N, S, S) in metres with 0 for none,
`semantic` is (B, N, S, S) uint8, and `height_m` is (B,).
"""
