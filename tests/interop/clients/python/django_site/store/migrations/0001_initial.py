from django.db import migrations, models


def add_products(apps, _):
    product = apps.get_model("store", "Product")
    product.objects.create(title="Green Tea", code="1", price=3, notes="loose")
    product.objects.create(title="Cup", code="20", price=None)


class Migration(migrations.Migration):
    operations = [
        migrations.CreateModel(
            "Product",
            [
                ("id", models.AutoField(primary_key=True)),
                ("title", models.CharField(max_length=20, db_index=True)),
                ("code", models.CharField(max_length=8)),
                ("price", models.PositiveIntegerField(null=True)),
                ("notes", models.TextField(null=True)),
            ],
        ),
        migrations.CreateModel(
            "Review",
            [
                ("id", models.BigAutoField(primary_key=True)),
                ("product", models.ForeignKey("Product", models.CASCADE, db_constraint=False)),
                ("author", models.TextField()),
            ],
            options={"unique_together": {("product", "author")}},
        ),
        migrations.RunPython(add_products, migrations.RunPython.noop),
    ]
