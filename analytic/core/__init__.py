"""The model contract, validated data, mergeable statistics and stable numerics."""
